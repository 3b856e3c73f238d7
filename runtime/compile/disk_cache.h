#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kw {

struct CachedBytes {
  std::string bytes;
  bool hit = false;
};

/// The bytes stored under `key`, or else those that `produce` gives, which are then stored. `key`
/// lists everything that they depend on. Safe between threads and processes; a damaged entry is a
/// miss, and a cache that cannot be written only costs time. The least recently used entries go
/// when the cache nears KW_CACHE_MB.
CachedBytes cached(const std::vector<std::string_view>& key,
                   const std::function<std::string()>& produce);

}  // namespace kw

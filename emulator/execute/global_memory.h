#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <shared_mutex>
#include <string_view>
#include <vector>

#include "emulator/execute/mapping.h"
#include "emulator/state/region.h"

namespace kw::emulator {

/// One device's allocations. They start as garbage, and lie far enough apart that an overrun of one
/// does not land in the next.
class GlobalMemory {
 public:
  /// The host's physical memory.
  static std::uint64_t capacity();

  void* allocate(std::size_t bytes);
  void release(void* memory) noexcept;
  /// Throws ExecutionError, naming `operation`, unless one allocation holds the whole range.
  void require(const void* address, std::size_t bytes, std::string_view operation) const;

  /// Holds off `allocate` and `release`. The two functions below need it.
  std::shared_lock<std::shared_mutex> pin() const { return std::shared_lock(mutex_); }
  /// Sorted by address.
  const std::vector<Region>& regions() const { return regions_; }
  std::uint64_t allocated_bytes() const { return allocated_bytes_; }

 private:
  mutable std::shared_mutex mutex_;
  std::map<void*, Mapping> mappings_;
  std::vector<Region> regions_;
  std::uint64_t allocated_bytes_ = 0;
};

}  // namespace kw::emulator

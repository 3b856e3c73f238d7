#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

// Sizes that docs/limits.md promises, so they may only rise. Those of one tensor are in rules.h.
namespace kw {

inline constexpr std::size_t kMaxKernelOps = 200'000;
inline constexpr std::size_t kMaxFileOps = 1'000'000;

inline constexpr std::int64_t kMaxSourceBytes = std::int64_t{64} << 20;
/// The limit of `read_file`.
inline constexpr std::int64_t kMaxFileBytes = std::int64_t{1} << 30;

/// `read_file` with another limit. A longer file is refused unread, and a pipe once it passes it.
std::string read_file_up_to(const std::string& path, std::int64_t most_bytes);

/// Such as "1.5 GiB".
std::string format_bytes(double bytes);

}  // namespace kw

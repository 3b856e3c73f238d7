#pragma once

#include <array>
#include <cstdint>

// What `verify` and `sanitize` share about running a launch again.
namespace kw::emulator {

/// Other values for what is undefined. As floats and as integers: large, very negative and zero.
inline constexpr std::array<std::uint8_t, 3> kOtherGarbage = {0x7a, 0xfa, 0x00};
inline constexpr std::uint64_t kEveryByte = 0x0101'0101'0101'0101;
inline constexpr int kMostFocusedRuns = 8;

/// Enough for one block to pass over all of memory many times.
inline std::uint64_t default_iteration_limit(std::uint64_t allocated_bytes) {
  return (std::uint64_t{1} << 28) + 16 * allocated_bytes;
}

}  // namespace kw::emulator

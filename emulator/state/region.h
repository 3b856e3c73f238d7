#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kw::emulator {

class Shadow;

/// An allocation, a buffer within one, a variable or a shared array.
struct Region {
  std::uint64_t begin = 0;
  std::uint64_t bytes = 0;
  /// Null for an allocation.
  const char* name = nullptr;
  bool writable = true;
  bool is_shared = false;
  /// Zero unless it is a program's buffer.
  std::uint32_t element_bytes = 0;
  /// Of global memory whose accesses are being checked.
  Shadow* shadow = nullptr;

  bool contains(std::uint64_t address, std::uint64_t size) const {
    return size <= bytes && address - begin <= bytes - size;
  }
};

/// The region that holds the whole range, or null. `regions` is sorted by address.
inline const Region* find_region(std::span<const Region> regions, std::uint64_t address,
                                 std::uint64_t size) {
  if (regions.empty()) return nullptr;
  const Region* found = regions.data();
  for (std::size_t count = regions.size(); count > 1; count -= count / 2) {
    if (found[count / 2].begin <= address) found += count / 2;
  }
  return found->contains(address, size) ? found : nullptr;
}

/// Such as "element 3 of 'y'", or "offset 12 of the shared array 'a'".
std::string describe_offset(const Region& region, std::int64_t offset);

/// The same, with the size: relative to the nearest region, if one is near.
std::string describe_address(std::span<const Region> regions, std::uint64_t address);

}  // namespace kw::emulator

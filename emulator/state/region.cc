#include "emulator/state/region.h"

#include <fmt/core.h>

namespace kw::emulator {

std::string describe_offset(const Region& region, std::int64_t offset) {
  const char* name = region.name == nullptr ? "an allocation" : region.name;
  const std::int64_t width = region.element_bytes;
  if (width == 0) return fmt::format("offset {} of {}", offset, name);
  return fmt::format("element {} of {}{}", (offset < 0 ? offset - width + 1 : offset) / width,
                     region.writable ? "" : "the input ", name);
}

std::string describe_address(std::span<const Region> regions, std::uint64_t address) {
  const Region* nearest = nullptr;
  std::uint64_t least = std::uint64_t{1} << 24;
  for (const Region& region : regions) {
    const std::uint64_t end = region.begin + region.bytes;
    std::uint64_t distance = 0;
    if (address < region.begin) distance = region.begin - address;
    if (address >= end) distance = address - end + 1;
    if (distance < least) {
      least = distance;
      nearest = &region;
    }
  }
  if (nearest == nullptr) return fmt::format("address {:#x}, which is near no buffer", address);
  const auto offset = static_cast<std::int64_t>(address - nearest->begin);
  const std::string place = describe_offset(*nearest, offset);
  if (nearest->element_bytes == 0) return fmt::format("{} ({} bytes)", place, nearest->bytes);
  return fmt::format("{} ({} elements)", place, nearest->bytes / nearest->element_bytes);
}

}  // namespace kw::emulator

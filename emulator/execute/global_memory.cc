#include "emulator/execute/global_memory.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "kernwright/error.h"

namespace kw::emulator {
namespace {

constexpr std::size_t kGapBytes = std::size_t{16} << 20;
constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

}  // namespace

std::uint64_t GlobalMemory::capacity() {
  static const std::uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return bytes;
}

void* GlobalMemory::allocate(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes > capacity() - allocated_bytes_) {
    throw UnavailableError(
        fmt::format("the emulator is out of memory: {} bytes were asked for, and {} are left",
                    bytes, capacity() - allocated_bytes_));
  }
  Mapping mapping(bytes + kGapBytes);
  std::byte* memory = mapping.data();
  // Only a hint: page faults otherwise cost more than the filling.
  if (bytes >= kHugePageBytes) madvise(memory, bytes, MADV_HUGEPAGE);
  fill_pattern(memory, bytes);
  mappings_.emplace(memory, std::move(mapping));
  const Region region{reinterpret_cast<std::uint64_t>(memory), bytes};
  regions_.insert(std::ranges::upper_bound(regions_, region.begin, {}, &Region::begin), region);
  allocated_bytes_ += bytes;
  return memory;
}

void GlobalMemory::release(void* memory) noexcept {
  const std::lock_guard lock(mutex_);
  if (mappings_.erase(memory) == 0) return;
  const auto region =
      std::ranges::find(regions_, reinterpret_cast<std::uint64_t>(memory), &Region::begin);
  allocated_bytes_ -= region->bytes;
  regions_.erase(region);
}

void GlobalMemory::require(const void* address, std::size_t bytes,
                           std::string_view operation) const {
  const auto pinned = pin();
  const auto begin = reinterpret_cast<std::uint64_t>(address);
  if (find_region(regions_, begin, bytes) != nullptr) return;
  throw ExecutionError(fmt::format("out of bounds: {} of {} bytes at {}", operation, bytes,
                                   describe_address(regions_, begin)));
}

}  // namespace kw::emulator

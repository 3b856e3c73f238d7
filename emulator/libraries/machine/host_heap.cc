#include "emulator/libraries/machine/host_heap.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>

// One bit for each byte of the host marks where the blocks end, so a range leaves its block if it
// has a mark, wherever in the block it starts. Blocks are aligned to 8 bytes, so no two share a
// byte of marks. This runs within `malloc`, even before constructors: it takes no lock and no heap.
namespace kw::libraries {
namespace {

constexpr int kAddressBits = 48;
constexpr int kZoneBits = 30;
constexpr std::uint64_t kZoneMarkBytes = (std::uint64_t{1} << kZoneBits) / 8;

constinit std::array<std::atomic<std::uint8_t*>, 1 << (kAddressBits - kZoneBits)> heap_zones = {};

std::atomic<std::uint8_t*>& zone_of(std::uint64_t address) {
  return heap_zones[(address >> kZoneBits) % heap_zones.size()];
}

/// The marks of the 8 bytes around the address, or null if its zone has none.
std::uint8_t* marks_at(std::uint64_t address) {
  std::uint8_t* zone = zone_of(address).load();
  return zone == nullptr ? nullptr : zone + address / 8 % kZoneMarkBytes;
}

}  // namespace

extern "C" void kw_mark_block_end(std::uint64_t end) {
  if (marks_at(end) == nullptr) {
    void* zone = mmap(nullptr, kZoneMarkBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (zone == MAP_FAILED) return;
    std::uint8_t* none = nullptr;
    if (!zone_of(end).compare_exchange_strong(none, static_cast<std::uint8_t*>(zone)))
      munmap(zone, kZoneMarkBytes);
  }
  *marks_at(end) |= 1U << end % 8;
}

/// Takes the last mark, and returns its address or zero. A block has one for each of our libraries
/// that the program links.
extern "C" std::uint64_t kw_unmark_block_end(std::uint64_t start, std::size_t usable_bytes) {
  for (std::uint64_t at = (start + usable_bytes + 7) / 8 * 8; at > start;) {
    at -= 8;
    std::uint8_t* marks = marks_at(at);
    if (marks == nullptr || *marks == 0) continue;
    const int last = std::bit_width(*marks) - 1;
    *marks ^= 1U << last;
    return at + last;
  }
  return 0;
}

std::optional<std::uint64_t> bytes_within_heap_block(std::uint64_t address, std::uint64_t bytes) {
  for (std::uint64_t at = address; at - address < bytes; at = (at | 7) + 1) {
    const std::uint8_t* marks = marks_at(at);
    if (marks == nullptr) {
      at |= (std::uint64_t{1} << kZoneBits) - 1;
    } else if (const unsigned ahead = *marks >> at % 8; ahead != 0) {
      const std::uint64_t within = at + std::countr_zero(ahead) - address;
      return within < bytes ? std::optional(within) : std::nullopt;
    }
  }
  return std::nullopt;
}

}  // namespace kw::libraries

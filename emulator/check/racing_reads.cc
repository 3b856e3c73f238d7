#include "emulator/check/racing_reads.h"

#include <algorithm>
#include <utility>

namespace kw::emulator {
namespace {

constexpr std::size_t kMostRacingReads = 1 << 20;
/// A loop that waits for the true value would never end.
constexpr std::uint32_t kMostReplacements = 1 << 12;

}  // namespace

void RacingReads::add(const Stamp& read, std::uint64_t offset, std::uint64_t bytes) {
  too_many_ |= reads_.size() >= kMostRacingReads;
  if (too_many_) return;
  Cell& cell = reads_[{read.thread, read.time, std::uint32_t{read.site}, offset}];
  cell.bytes = std::max(cell.bytes, bytes);
}

void RacingReads::start_replacing(std::uint8_t garbage) {
  garbage_ = std::byte{garbage};
  for (auto& [key, cell] : reads_) cell.replacements = 0;
}

void RacingReads::replace(const Stamp& read, std::byte* memory, std::uint64_t offset,
                          std::uint64_t bytes) {
  const auto first_at = [&](std::uint64_t at) {
    return reads_.lower_bound({read.thread, read.time, std::uint32_t{read.site}, at});
  };
  for (auto found = first_at(offset), end = first_at(offset + bytes); found != end; ++found) {
    Cell& cell = found->second;
    if (++cell.replacements >= kMostReplacements) continue;
    const std::uint64_t first = std::get<3>(found->first) - offset;
    for (std::uint64_t at = first; at < std::min(first + cell.bytes, bytes); ++at) {
      saved_.emplace_back(memory + at, std::exchange(memory[at], garbage_));
    }
  }
}

bool RacingReads::all_replaced() const {
  return !too_many_ && std::ranges::all_of(reads_, [](const auto& read) {
    return read.second.replacements != 0 && read.second.replacements < kMostReplacements;
  });
}

}  // namespace kw::emulator

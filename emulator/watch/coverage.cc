#include "emulator/watch/coverage.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace kw::emulator {
namespace {

/// For each file and line, whether what is asked of it has happened.
using Lines = std::map<std::string_view, std::map<std::uint64_t, bool>>;

/// With `joins`, lines that have nothing but lines without code between them make a range.
std::vector<std::string> list_missed(const Lines& files, bool joins) {
  constexpr std::size_t kMostRanges = 12;
  std::vector<std::string> lists;
  for (const auto& [file, lines] : files) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
    bool open = false;
    for (const auto& [line, happened] : lines) {
      if (!happened && !open) ranges.emplace_back(line, line);
      if (!happened) ranges.back().second = line;
      open = joins && !happened;
    }
    if (ranges.empty()) continue;
    std::string& list = lists.emplace_back(file);
    for (std::size_t i = 0; i < std::min(ranges.size(), kMostRanges); ++i) {
      const auto [first, last] = ranges[i];
      list += fmt::format("{}{}", i == 0 ? ":" : ", ", first);
      if (last != first) list += fmt::format("-{}", last);
    }
    if (ranges.size() > kMostRanges)
      list += fmt::format(" and {} more", ranges.size() - kMostRanges);
  }
  return lists;
}

}  // namespace

void Coverage::add(const KernelRecord& kernel, std::uint32_t block_width,
                   std::span<const std::uint8_t> probes) {
  if (kernel.mark_count == 0) return;
  block_widths_.insert(block_width);
  const auto module = std::ranges::find_if(
      modules_, [&](const ModuleProbes& known) { return known.marks.data() == kernel.marks; });
  if (module == modules_.end()) {
    modules_.push_back({{kernel.marks, kernel.mark_count}, {probes.begin(), probes.end()}});
  } else {
    std::ranges::transform(module->probes, probes, module->probes.begin(), std::bit_or());
  }
}

SourceCoverage Coverage::summary() const {
  SourceCoverage summary;
  Lines reached;
  Lines repeated;
  for (const auto& [marks, probes] : modules_) {
    for (const auto& [kind, text, number, probe] : marks) {
      const bool ran = probes[probe] != 0;
      if (kind == MarkKind::line) reached[text][number] |= ran;
      if (!ran) continue;
      if (kind == MarkKind::loop || kind == MarkKind::second_trip) {
        repeated[text][number] |= kind == MarkKind::second_trip;
      } else if (kind == MarkKind::approximate_instruction) {
        auto& known = summary.approximate_instructions;
        if (std::ranges::count(known, text) == 0) known.emplace_back(text);
      } else if (kind == MarkKind::narrow_address && summary.narrow_address.empty() &&
                 !block_widths_.contains(number)) {
        // `blockIdx.x * 256` in a block of 256 only numbers the threads.
        summary.narrow_address = text;
      }
    }
  }
  summary.lines_not_reached = list_missed(reached, /*joins=*/true);
  summary.loops_not_repeated = list_missed(repeated, /*joins=*/false);
  return summary;
}

}  // namespace kw::emulator

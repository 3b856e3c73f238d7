#include "emulator/watch/coverage.h"

#include <algorithm>
#include <functional>

namespace kw::emulator {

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
  for (const auto& [marks, probes] : modules_) {
    for (const auto& [kind, text, number, probe] : marks) {
      const bool ran = probes[probe] != 0;
      if (kind == MarkKind::line) summary.reached[text][number] |= ran;
      if (!ran) continue;
      if (kind == MarkKind::loop || kind == MarkKind::second_trip) {
        summary.repeated[text][number] |= kind == MarkKind::second_trip;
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
  return summary;
}

}  // namespace kw::emulator

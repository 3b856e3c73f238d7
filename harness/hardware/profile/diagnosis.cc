#include "harness/hardware/profile/diagnosis.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "kernwright/error.h"
#include "support/limits.h"
#include "support/suggest.h"

namespace kw {
namespace {

using Figure = std::optional<double>;

/// Each with the figure that tells it.
constexpr std::pair<std::string_view, std::string_view> kLimits[] = {
    {"memory_bandwidth", "efficiency"},
    {"uncoalesced", "sector_efficiency"},
    {"repeated_reads", "reads_per_input"},
    {"bank_conflicts", "bank_conflicts"},
    {"spills", "spill_bytes"},
    {"too_small", "kernel_us"},
    {"compute", "issue_share"},
    {"occupancy", "occupancy"},
    {"unknown", "efficiency"}};

constexpr std::array<std::string_view, 13> kFigures{
    "needed_bytes",      "kernel_us",       "efficiency",         "dram_bytes",
    "dram_ratio",        "reads_per_input", "l2_reads_per_input", "requested_bytes",
    "sector_efficiency", "bank_conflicts",  "occupancy",          "issue_share",
    "spill_bytes"};

Figure per_needed_byte(Figure amount, const Evidence& evidence) {
  return amount && evidence.needed_bytes > 0 ? Figure(*amount / evidence.needed_bytes) : Figure();
}

bool above(Figure figure, double bound) { return figure && *figure > bound; }
bool below(Figure figure, double bound) { return figure && *figure < bound; }

/// A GPU also reads code and page tables, which would seem a lot beside a small input.
bool is_reread(Figure reads, double bound, const Evidence& e) {
  const double noise_bytes = e.dram_bytes ? 256e3 : 0;
  return above(reads, bound) &&
         (*reads - 1) * e.input_bytes >= std::max(e.needed_bytes / 20, noise_bytes);
}

struct Limit {
  std::string_view name;
  std::string reason;
};

/// A kernel that keeps up with memory has no other problem worth its author's time. After that
/// come causes before their symptoms: scattered reads are also repeated, and lower the occupancy.
Limit likely_limit(const Evidence& e) {
  if (above(e.efficiency, 0.75)) return {"memory_bandwidth", "it runs at the speed of memory"};
  // Narrow reads of a small operand do no harm, so the waste must be large beside the whole.
  if (below(e.sector_efficiency, 0.6) && above(per_needed_byte(e.requested_bytes, e), 1.4)) {
    return {"uncoalesced",
            "accesses are uncoalesced; give neighbouring lanes neighbouring elements"};
  }
  if (is_reread(e.reads_per_input, 1.5, e)) {
    return {"repeated_reads",
            fmt::format("it reads its input {:.1f} times; keep it in registers or shared memory",
                        *e.reads_per_input)};
  }
  // An SM's shared memory has about nine turns while its share of DRAM moves 128 bytes.
  if (above(per_needed_byte(e.bank_conflicts, e), 2.0 / 128)) {
    return {"bank_conflicts", "shared memory has bank conflicts; pad or swizzle its rows"};
  }
  if (above(e.spill_bytes, 0)) return {"spills", "registers spill; give a thread less to hold"};
  if (is_reread(e.l2_reads_per_input, 1.8, e)) {
    return {"repeated_reads",
            fmt::format("it reads its input {:.1f} times from L2; keep it in registers or shared "
                        "memory",
                        *e.l2_reads_per_input)};
  }
  if (below(e.kernel_us, 6)) return {"too_small", "it is so short that starting it is much of it"};
  if (above(e.issue_share, 0.6)) return {"compute", "the SMs are busy issuing instructions"};
  if (below(e.occupancy, 0.25)) return {"occupancy", "too few warps are resident to hide latency"};
  return {"unknown", e.efficiency ? "no single cause stands out; it may need more loads in flight"
                                  : "the counts show no waste; only a GPU can tell its speed"};
}

std::string figures_text(const Evidence& e) {
  std::vector<std::string> parts;
  if (e.efficiency) parts.push_back(fmt::format("efficiency {:.2f}", *e.efficiency));
  if (const Figure moved = e.dram_bytes ? e.dram_bytes : e.requested_bytes) {
    parts.push_back(fmt::format("{} {} for {} needed", e.dram_bytes ? "DRAM" : "requests",
                                format_bytes(*moved), format_bytes(e.needed_bytes)));
  }
  if (e.sector_efficiency) {
    parts.push_back(fmt::format("sectors {:.0f}% used", 100 * *e.sector_efficiency));
  }
  if (e.bank_conflicts) parts.push_back(fmt::format("{:.0f} bank conflicts", *e.bank_conflicts));
  if (e.occupancy) parts.push_back(fmt::format("occupancy {:.0f}%", 100 * *e.occupancy));
  if (e.spill_bytes) parts.push_back(format_bytes(*e.spill_bytes) + " spilled");
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

std::string_view figure_behind(std::string_view limit) {
  std::vector<std::string_view> names;
  for (const auto& [name, figure] : kLimits) {
    if (name == limit) return figure;
    names.push_back(name);
  }
  throw InputError(fmt::format("there is no limit '{}'; there are {}", limit, join_names(names)));
}

std::span<const std::string_view> figure_names() { return kFigures; }

Json diagnose(const Evidence& evidence) {
  const Evidence& e = evidence;
  const Limit limit = likely_limit(e);
  Json diagnosis{{"limit", std::string(limit.name)},
                 {"summary", fmt::format("{} ({})", limit.reason, figures_text(e))}};
  const std::array<Figure, kFigures.size()> values{e.needed_bytes,
                                                   e.kernel_us,
                                                   e.efficiency,
                                                   e.dram_bytes,
                                                   per_needed_byte(e.dram_bytes, e),
                                                   e.reads_per_input,
                                                   e.l2_reads_per_input,
                                                   e.requested_bytes,
                                                   e.sector_efficiency,
                                                   e.bank_conflicts,
                                                   e.occupancy,
                                                   e.issue_share,
                                                   e.spill_bytes};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i]) diagnosis[std::string(kFigures[i])] = *values[i];
  }
  return diagnosis;
}

}  // namespace kw

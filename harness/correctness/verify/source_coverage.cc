#include "harness/correctness/verify/source_coverage.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/oracle/reference/reference.h"

namespace kw {

void state_source_coverage(const SourceCoverage& coverage, std::vector<std::string>& left_out,
                           StageResult& result) {
  for (const std::string& lines : coverage.lines_not_reached()) {
    left_out.push_back("lines that no thread reached: " + lines);
  }
  for (const std::string& lines : coverage.loops_not_repeated()) {
    left_out.push_back("loops that never took a second trip: " + lines);
  }
  if (coverage.narrow_address.empty()) return;
  result.notes.push_back(fmt::format(
      "warning: narrow_address: at {}, an index times a stride is computed in 32 bits, which "
      "overflows on a large tensor",
      coverage.narrow_address));
}

void hint_at_fast_math(const SourceCoverage& coverage, const Graph& graph, const Program& program,
                       std::span<const HostTensor> inputs, std::span<const HostTensor> outputs,
                       StageResult& result) {
  constexpr std::size_t kMostNamed = 3;
  const std::span<const std::string> ran = coverage.approximate_instructions;
  if (ran.empty() || program.numerics.math == MathMode::fast ||
      std::ranges::count(result.findings, "mismatch", &Finding::kind) == 0) {
    return;
  }
  Numerics fast = program.numerics;
  fast.math = MathMode::fast;
  if (std::ranges::any_of(
          compare_with_reference(graph, inputs, outputs, fast, program.target.dialect),
          &OutputComparison::mismatches)) {
    return;
  }
  result.notes.push_back(fmt::format(
      "hint: the kernel ran approximate instructions ({}{}); if that is meant, add `assume "
      "math=fast` to {}",
      fmt::join(ran.first(std::min(ran.size(), kMostNamed)), "; "),
      ran.size() > kMostNamed ? "; ..." : "",
      program.callable ? "the call of verify" : "its implement block"));
}

}  // namespace kw

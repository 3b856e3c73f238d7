#include "harness/correctness/verify/source_coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/correctness/verify/size_points.h"
#include "harness/oracle/reference/reference.h"
#include "ir/sizes.h"

namespace kw {
namespace {

/// Whether the range ends where one does that was left open, in the language or in a trace.
bool has_default_end(const Size& range) {
  return std::ranges::any_of(std::array{31, 48}, [&](int bits) {
    return range.highest == ((std::int64_t{1} << bits) - 1) / range.multiple * range.multiple;
  });
}

}  // namespace

void state_source_coverage(const SourceCoverage& coverage, std::vector<std::string>& left_out) {
  for (const std::string& lines : coverage.lines_not_reached()) {
    left_out.push_back("lines that no thread reached: " + lines);
  }
  for (const std::string& lines : coverage.loops_not_repeated()) {
    left_out.push_back("loops that never took a second trip: " + lines);
  }
}

void judge_narrow_address(const SourceCoverage& coverage, const Graph& graph,
                          std::span<const Size> ranges, StageResult& result) {
  constexpr double kMostElements = 0x1p31;
  IntList highest;
  IntList declared;
  for (const Size& range : ranges) {
    highest.push_back(range.highest);
    declared.push_back(has_default_end(range) ? range.value : range.highest);
  }
  if (coverage.narrow_address.empty() || stored_elements_at(graph, highest) <= kMostElements)
    return;
  const bool is_promised = stored_elements_at(graph, declared) > kMostElements;
  const std::string message = fmt::format(
      "at {}, an index times a stride is computed in 32 bits, and with {} a tensor has more than "
      "2^31 elements; compute it in 64 bits, or declare a smaller range",
      coverage.narrow_address, format_sizes(graph.sizes, is_promised ? declared : highest));
  if (!is_promised) {
    result.notes.push_back("warning: narrow_address: " + message);
    return;
  }
  // No run has shown it, and the product may address a smaller tensor, so it is not a failure.
  result.status = Status::inconclusive;
  result.findings.push_back({"narrow_address", message});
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

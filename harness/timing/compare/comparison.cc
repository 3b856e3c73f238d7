#include "harness/timing/compare/comparison.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

#include "harness/timing/bench/bench_table.h"
#include "harness/timing/bench/timing_options.h"
#include "kernwright/error.h"

namespace kw {

CompareOptions read_compare_flags(const Settings& given) {
  CompareOptions options;
  const auto read_share = [&](const std::string& flag, double& share) {
    if (given.contains(flag)) share = read_flag_number(flag, given.at(flag), 0, 1000) / 100;
  };
  read_share("threshold", options.threshold);
  read_share("drift", options.drift);
  const std::string metric = given.contains("metric") ? given.at("metric") : "span";
  if (metric == "kernel") {
    options.metric = ComparedTime::kernel;
  } else if (metric != "span") {
    throw InputError(fmt::format("--metric is span or kernel, not '{}'", metric));
  }
  return options;
}

std::string_view to_string(SpeedChange verdict) {
  constexpr auto kNames = std::to_array({"faster", "slower", "same", "cannot tell"});
  return kNames.at(static_cast<std::size_t>(verdict));
}

SpeedChange Comparison::verdict(double threshold) const {
  if (low > threshold) return SpeedChange::slower;
  if (high < -threshold) return SpeedChange::faster;
  return low >= -threshold && high <= threshold ? SpeedChange::same : SpeedChange::cannot_tell;
}

Comparison make_comparison(double old_us, double new_us, double log_ratio, double half_width) {
  return {old_us, new_us, std::expm1(log_ratio), std::expm1(log_ratio - half_width),
          std::expm1(log_ratio + half_width)};
}

void add_comparison(StageResult& result, const Comparison& comparison,
                    const CompareOptions& options) {
  if (!std::isfinite(comparison.high)) return add_cannot_tell(result, "there are too few samples");
  const SpeedChange verdict = comparison.verdict(options.threshold);
  result.details.update({{"verdict", to_string(verdict)},
                         {"metric", options.metric == ComparedTime::span ? "span" : "kernel"},
                         {"old_us", comparison.old_us},
                         {"new_us", comparison.new_us},
                         {"change", comparison.change},
                         {"change_low", comparison.low},
                         {"change_high", comparison.high},
                         {"threshold", options.threshold}});
  result.summary += fmt::format("{:<11} {:+6.2f}% [{:+.2f}%, {:+.2f}%]  {:.2f} -> {:.2f} us",
                                to_string(verdict), 100 * comparison.change, 100 * comparison.low,
                                100 * comparison.high, comparison.old_us, comparison.new_us);
  const double percent = 100 * options.threshold;
  if (verdict == SpeedChange::slower) {
    result.fail("slower", fmt::format("by more than the threshold of {:g}%", percent));
  } else if (verdict == SpeedChange::cannot_tell) {
    result.status = Status::inconclusive;
    result.findings.push_back(
        {"cannot_tell", fmt::format("the interval crosses the threshold of {:g}%", percent)});
  }
}

void add_cannot_tell(StageResult& result, std::string reason) {
  result.details["verdict"] = to_string(SpeedChange::cannot_tell);
  result.summary += to_string(SpeedChange::cannot_tell);
  result.status = Status::inconclusive;
  result.findings.push_back({"cannot_tell", std::move(reason)});
}

Table comparison_table(std::span<const StageResult> results) {
  return result_table(results, {{"old_us", "old us", "{:.2f}"},
                                {"new_us", "new us", "{:.2f}"},
                                {"change", "change", "{:+.2f}%", 100},
                                {"change_low", "from", "{:+.2f}%", 100},
                                {"change_high", "to", "{:+.2f}%", 100},
                                {"verdict", "verdict"},
                                {"metric"},
                                {"threshold"},
                                {"pairs"}});
}

}  // namespace kw

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "harness/results/stage_result.h"
#include "harness/results/table.h"
#include "support/settings.h"

namespace kw {

/// The chance that an interval misses the true change.
inline constexpr double kComparisonRisk = 0.05;
/// Half a step of the GPU's timer. No number of samples shows a difference smaller than this.
inline constexpr double kUnresolvedUs = 0.016;

enum class ComparedTime : std::uint8_t { span, kernel };

struct CompareOptions {
  /// Shares, not percentages.
  double threshold = 0.01;
  /// How far two separate runs of the same code are taken to differ, unless repeats show it.
  double drift = 0.005;
  ComparedTime metric = ComparedTime::span;
};

/// From settings that are named as the flags are. Throws InputError for a bad value.
CompareOptions read_compare_flags(const Settings& given);

enum class SpeedChange : std::uint8_t { faster, slower, same, cannot_tell };

std::string_view to_string(SpeedChange verdict);

/// The new time over the old one, less 1, and the interval around that.
struct Comparison {
  double old_us = 0;
  double new_us = 0;
  double change = 0;
  double low = 0;
  double high = 0;

  /// Different only if all of the interval is past the threshold, and the same only if none is.
  SpeedChange verdict(double threshold) const;
};

/// From the logarithm of the ratio, and the half-width of its interval.
Comparison make_comparison(double old_us, double new_us, double log_ratio, double half_width);

/// Adds the verdict and the figures. `slower` fails, and `cannot_tell` is inconclusive.
void add_comparison(StageResult& result, const Comparison& comparison,
                    const CompareOptions& options);
/// For a row that has no figures to compare.
void add_cannot_tell(StageResult& result, std::string reason);

Table comparison_table(std::span<const StageResult> results);

}  // namespace kw

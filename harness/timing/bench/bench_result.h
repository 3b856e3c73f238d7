#pragma once

#include <cstdint>

#include "harness/results/stage_result.h"
#include "harness/timing/bench/measure.h"

// The keys of a bench result, which docs/benchmarks.md describes.
namespace kw {

struct Counts;

/// What one call has to do. Zero is unknown.
struct Work {
  std::int64_t elements = 0;
  std::int64_t bytes_read = 0;
  std::int64_t bytes_written = 0;

  std::int64_t bytes() const { return bytes_read + bytes_written; }
};

/// The finding of a state that was left out for a reason, which is no fault of the run.
inline constexpr const char* kSkippedState = "skipped_state";

/// The least time in which the target can start a kernel and move that many bytes.
double floor_us(const Target& target, std::int64_t bytes);

/// Throws InputError if `device`, as --device spells it, is a GPU.
void require_emulator_for_counts(const std::string& device);

void add_work(StageResult& result, const Work& work);
/// With the rates that follow from `work`.
void add_measurement(StageResult& result, const Measurement& measurement,
                     const TimingOptions& options, const Work& work, const Target& target);
void add_counts(StageResult& result, const Counts& counts);

/// Puts a state's keys first in the result, and its name before the summary.
void add_state(StageResult& result, const Json& state);

/// The results that decide the exit status. Skipped states do not, unless they are all that a
/// kernel has.
std::vector<StageResult> without_skipped_states(std::span<const StageResult> results);

struct GeometricMean {
  /// NaN if `count` is zero.
  double value = 0;
  int count = 0;
};

/// Of a figure, over the results that have it.
GeometricMean geometric_mean(std::span<const StageResult> results, std::string_view key);

}  // namespace kw

#include "api/cpp/public_part.h"

#include "harness/results/errors.h"

namespace kw {

Result public_part(const StageResult& result) {
  rethrow_mistake(result);
  Result part = static_cast<const Result&>(result);
  if (!result.summary.empty()) part.notes.insert(part.notes.begin(), result.summary);
  return part;
}

BenchResult bench_result_of(const StageResult& timed) {
  const auto figure = [&](std::string_view key) {
    return find_number(timed.details, key).value_or(0);
  };
  return {public_part(timed), figure("kernel_us"), figure("gb_per_s"), figure("efficiency")};
}

}  // namespace kw

#include "harness/timing/bench/bench_stage.h"

#include <fmt/core.h>

#include <utility>

#include "emulator/counts.h"
#include "emulator/emulator.h"
#include "harness/timing/bench/bench_program.h"
#include "harness/timing/compare/compare_stage.h"

namespace kw {

StageResult bench_stage(const Case& job, const Graph& graph, Program program, DeviceBackend& device,
                        std::chrono::steady_clock::time_point start) {
  const TimingOptions options = read_timing_flags(job.settings);
  Counts counts;
  std::unique_ptr<DeviceBackend> counter;
  if (options.counts) counter = open_emulator(program.target, {.counts = &counts});
  const Bench bench{.device = counter ? *counter : device,
                    .options = options,
                    .seed = job.seed,
                    .counts = counter ? &counts : nullptr};
  require_measurable(bench);

  // Before the verification, which would leave the compiled code in the cache.
  const LoadedProgram loaded(bench.device, std::move(program));
  const double load_ms =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  if (is_comparison(job)) return compare_stage(job, graph, loaded, bench);

  StageResult result = bench_program(graph, loaded, bench, work_of(graph));
  if (counter || result.status == Status::fail) return result;
  result.details.push_back({"load_ms", load_ms});
  result.details.push_back({"from_cache", loaded.from_cache()});
  result.summary += fmt::format("  launches {}  load {:.0f} ms{}", loaded.program().launches.size(),
                                load_ms, loaded.from_cache() ? " (cached)" : "");
  return result;
}

}  // namespace kw

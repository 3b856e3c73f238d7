#include "harness/timing/bench/bench_stage.h"

#include <fmt/core.h>

#include "emulator/counts.h"
#include "emulator/emulator.h"
#include "harness/timing/bench/bench_program.h"

namespace kw {

StageResult run_stage(const BenchRequest& request, const KernelContext& context) {
  const TimingOptions& options = request.timing;
  Counts counts;
  std::unique_ptr<DeviceBackend> counter;
  if (options.counts) counter = open_emulator(context.program.target, {.counts = &counts});
  const Bench bench{.device = counter ? *counter : context.device(),
                    .options = options,
                    .seed = request.seed,
                    .counts = counter ? &counts : nullptr};
  require_measurable(bench);

  // Before the verification, which would leave the compiled code in the cache.
  const LoadedProgram loaded(bench.device, context.program);
  const double load_ms =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - context.start)
          .count();

  StageResult result = bench_program(context.graph, loaded, bench, work_of(context.graph));
  if (counter || result.status == Status::fail) return result;
  result.details["load_ms"] = load_ms;
  result.details["from_cache"] = loaded.from_cache();
  result.summary += fmt::format("  launches {}  load {:.0f} ms{}", loaded.program().launches.size(),
                                load_ms, loaded.from_cache() ? " (cached)" : "");
  return result;
}

}  // namespace kw

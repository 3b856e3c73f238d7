#include <fmt/core.h>

#include "harness/timing/bench/bench_result.h"
#include "harness/timing/bench/bench_stage.h"
#include "harness/timing/bench/bench_table.h"
#include "harness/timing/bench/nvbench_json.h"
#include "tools/flags.h"
#include "tools/output.h"
#include "tools/sweep.h"

namespace kw::cli {
namespace {

void say_mean_efficiency(std::span<const StageResult> results) {
  const auto [efficiency, count] = geometric_mean(results, "efficiency");
  if (count < 2) return;
  tell(fmt::format("Efficiency, geometric mean of {}: {:.3f}\n", count, efficiency));
}

std::vector<std::string_view> with_timing_flags(std::vector<std::string_view> names) {
  for (const TimingFlag& flag : timing_flags()) names.emplace_back(flag.name);
  return names;
}

Exit bench(Files files) {
  const Settings given = given_flags(with_timing_flags({}));
  const TimingOptions timing = read_timing_flags(given);
  if (timing.counts) {
    require_emulator_for_counts(FLAGS_device);
    FLAGS_device = "emulator";
  }

  const std::vector<SelectedKernel> states = select_states(files);
  const auto [device, results] =
      run_cases(states, device_placement(), seed_argument() + as_arguments(given),
                [&](const SelectedKernel& state) {
                  return BenchRequest{request_for(state), timing, FLAGS_seed};
                });
  say_mean_efficiency(results);
  write_tables(bench_table(results));
  write_own_report(FLAGS_nvbench_json, nvbench_json(device, results));
  return sweep_status(results, states.size());
}

}  // namespace

Command bench_command() {
  return {
      .name = "bench",
      .arguments = "FILE... [FLAGS]",
      .summary = "time each kernel against the speed of memory",
      .description =
          R"(Checks each kernel quickly, and then times it on random inputs with a cold L2, at each combination
of the axes. Efficiency is the time that memory needs for the inputs and outputs, over the time
taken. Timing needs a GPU; --counts does not.

  kernwright bench benchmarks/workloads.kw --kernel 'sum_*' --json sums.json
  kernwright bench examples/bench/sums.kw --axis 'cols[pow2]=[6:14:4]' --axis 'T=[f16,f32]')",
      .flags = with_timing_flags({"kernel", "generated", "set", "axis", "device", "target",
                                  "schedule", "db", "math", "batch-invariant", "seed", "timeout",
                                  "shard", "json", "markdown", "csv", "nvbench-json"}),
      .run = bench};
}

}  // namespace kw::cli

// Measures the measuring tools on an NVIDIA GPU, and prints each figure beside its aim, which is
// for an H100. Name parts to run only those. The exit status is 1 if an aim is missed or a part
// fails.

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <map>
#include <string_view>

#include "api/cpp/program_for.h"
#include "benchmarks/launch_cost.h"
#include "examples/bench/kernels.h"
#include "harness/timing/bench/bench_program.h"
#include "harness/timing/bench/gpu_sampler.h"
#include "harness/timing/compare/interleave.h"
#include "runtime/device/device_access.h"

namespace kw {
namespace {

bool judge(bool met, const std::string& figure, std::string_view aim) {
  fmt::print("{} {} (aim: {})\n", met ? "MET   " : "MISSED", figure, aim);
  return met;
}

DeviceBackend& backend(const Device& device) { return *DeviceAccess::backend(device); }

/// The defaults, unless the clock is low from the start, as it is when it is locked.
TimingOptions options_for(const Device& device) {
  GpuSampler sampler(backend(device), {.timer = TimerKind::events});
  const Call nothing = [](void*) {};
  sampler.warm_up(nothing);
  const Timing timing = medians(sampler.cold(std::vector(100, &nothing)));
  TimingOptions options;
  if (is_throttled(timing, options)) options.throttle_percent = 0;
  fmt::print("clock {:.0f} MHz, {:.3f} of its peak; throttle limit {}%; two events {:.2f} us\n",
             timing.clock_mhz, timing.clock_share, options.throttle_percent, timing.span_us);
  for (const std::string& note : sampler.notes()) fmt::print("{}\n", note);
  return options;
}

StageResult timed(const std::string& name, const Call& call, const Work& work, const Bench& bench) {
  StageResult result = begin_result(name, "bench", RanOn::gpu);
  bench_call(call, work, bench, result);
  result.summary += fmt::format("  {} samples", result.detail<std::int64_t>("samples"));
  fmt::print("{}", to_string(result));
  return result;
}

bool launches(const Device& device) {
  const Kernel sums =
      parse_kernels("kernel sums(x: f32[4, 8192]) {\n y = sum(x, axis=1)\n return y\n}").at(0);
  bool met = true;
  for (const char* schedule : {"split=1", "split=4,finish=launch,2.overlap=false"}) {
    const LaunchCost cost = measure_launch_cost(sums, device, {.schedule = schedule});
    met &=
        judge(cost.executable_us - cost.bare_us <= 1,
              fmt::format("{} launch(es): Executable::launch {:.2f} us of host time, bare {:.2f}",
                          cost.launches, cost.executable_us, cost.bare_us),
              "at most 1 us more");
  }
  return met;
}

bool sleeps(const Device& device) {
  const DeviceModule module = device.compile_module(kSleepSource);
  Bench bench{backend(device), options_for(device)};
  const auto sleep_for = [&](int us) -> Call {
    return [&, us](void* stream) { module.launch("spin", {.stream = stream}, 1000LL * us); };
  };
  double worst = -1e9;
  for (int us = 0; us <= 1000; us += 100) {
    const StageResult result = timed(fmt::format("sleep {} us", us), sleep_for(us), {}, bench);
    worst = std::max(worst, std::abs(result.detail<double>("kernel_us") - us) - 0.01 * us);
  }
  const bool met =
      judge(worst <= 3, fmt::format("sleeps are within 1% + {:.2f} us", worst), "1% + 3 us");

  fmt::print("With no aim, the other ways to time 100 us:\n");
  bench.options.stop = StopRule::entropy;
  bench.options.blocking = Blocking::always;
  timed("entropy, blocked", sleep_for(100), {}, bench);
  bench.options = {.throttle_percent = bench.options.throttle_percent, .timer = TimerKind::events};
  timed("events", sleep_for(100), {}, bench);
  const Call waits = [&](void* stream) {
    sleep_for(100)(stream);
    device.synchronize(stream);
  };
  timed("a call that waits", waits, {}, bench);
  return met;
}

bool copies(const Device& device) {
  const Bench bench{backend(device), options_for(device)};
  const Kernel specification = cast_kernel(DType::u32, DType::u32, kCopyBytes / 4);
  const Graph& graph = specification.graph();
  const BenchTensors tensors(graph, bench.device, 0);
  double best = 0;
  Program best_program;
  for (const int block : {64, 256, 1024}) {
    for (int blocks = 1 << 8; blocks <= 1 << 16; blocks *= 4) {
      const LoadedProgram loaded(
          bench.device, program_for(copy_kernel(DType::u32, 16, block, blocks), bench.device, {}));
      const double rate = timed(
                              fmt::format("copy {} x {}", blocks, block),
                              [&](void* stream) { loaded.launch(tensors.pointers(), stream); },
                              work_of(graph), bench)
                              .detail<double>("gb_per_s");
      if (rate > best) best_program = loaded.program();
      best = std::max(best, rate);
    }
  }
  const bool met =
      judge(best >= 2950, fmt::format("the best copy moves {:.0f} GB/s", best), "2950");
  StageResult check = begin_result("the best copy's output", "verify", RanOn::gpu);
  const bool right = verify_for_timing(graph, best_program, bench, check);
  fmt::print("{}", to_string(check));
  return met && right;
}

/// Compares two copies of `bytes` and of `bytes * factor`, each loaded anew for every pair.
std::map<SpeedChange, int> verdicts(const Device& device, TimingOptions options, std::int64_t bytes,
                                    double factor, int pairs) {
  constexpr std::int64_t kBlockBytes = std::int64_t{256} * 16;
  // A shorter limit than the default, so that pairs with no verdict cannot use up the part's time.
  options.max_seconds = 0.25;
  const auto program = [&](double size) {
    const std::int64_t blocks = std::llround(size / kBlockBytes);
    return program_for(copy_kernel(DType::u32, 16, 256, blocks, blocks * kBlockBytes),
                       backend(device), {});
  };
  const std::array programs{program(bytes), program(bytes * factor)};
  const BenchTensors tensors(
      cast_kernel(DType::u32, DType::u32, programs[1].buffers[0].elements).graph(), backend(device),
      0);
  GpuSampler sampler(backend(device), {});
  std::map<SpeedChange, int> counts;
  Comparison last;
  double least = 1e9;
  double most = -1e9;
  for (int pair = 0; pair < pairs; ++pair) {
    const LoadedProgram before(backend(device), programs[0]);
    const LoadedProgram after(backend(device), programs[1]);
    const Interleaving outcome = interleave(
        sampler, [&](void* stream) { before.launch(tensors.pointers(), stream); },
        [&](void* stream) { after.launch(tensors.pointers(), stream); }, options, {}, pair);
    ++counts[outcome.comparison ? outcome.comparison->verdict(CompareOptions{}.threshold)
                                : SpeedChange::cannot_tell];
    if (!outcome.comparison) continue;
    last = *outcome.comparison;
    least = std::min(least, last.change);
    most = std::max(most, last.change);
  }
  fmt::print("{:.1f} us: changes {:+.2f}% to {:+.2f}%, last interval [{:+.2f}%, {:+.2f}%];",
             last.old_us, 100 * least, 100 * most, 100 * last.low, 100 * last.high);
  for (const auto& [verdict, count] : counts) fmt::print(" {} {};", count, to_string(verdict));
  fmt::print("\n");
  return counts;
}

/// An H100 copies this in 100 us.
constexpr std::int64_t kBytesOf100Us = 146'000'000;

bool identical(const Device& device) {
  const TimingOptions options = options_for(device);
  int different = 0;
  for (const int divisor : {1, 4, 16, 64}) {
    auto counts = verdicts(device, options, kBytesOf100Us / divisor, 1, 25);
    different += counts[SpeedChange::faster] + counts[SpeedChange::slower];
  }
  return judge(different == 0, fmt::format("{} of 100 identical pairs differ", different), "none");
}

bool planted(const Device& device) {
  const int found =
      verdicts(device, options_for(device), kBytesOf100Us, 1.02, 20)[SpeedChange::slower];
  return judge(found >= 19, fmt::format("2% more work is found {} times in 20", found), "19");
}

struct Part {
  std::string_view name;
  unsigned limit_seconds;
  bool (*run)(const Device& device);
};

/// In a process of its own, so that a fault or a hang ends only this part.
bool run_apart(const Part& part) {
  fmt::print("== {}\n", part.name);
  const pid_t child = fork();
  if (child == 0) {
    alarm(part.limit_seconds);
    try {
      _exit(part.run(Device::open("cuda")) ? 0 : 1);
    } catch (const std::exception& error) {
      fmt::print("FAILED {}\n", error.what());
      _exit(1);
    }
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) return false;
  if (WIFSIGNALED(status)) {
    fmt::print("FAILED by signal {}; its limit is {} s\n", WTERMSIG(status), part.limit_seconds);
  }
  return status == 0;
}

}  // namespace
}  // namespace kw

int main(int argc, char** argv) {
  constexpr kw::Part kParts[] = {{"launches", 30, kw::launches},
                                 {"sleeps", 30, kw::sleeps},
                                 {"copies", 40, kw::copies},
                                 {"planted", 30, kw::planted},
                                 {"identical", 45, kw::identical}};
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::vector<std::string_view> chosen(argv + 1, argv + argc);
  for (const std::string_view name : chosen) {
    if (std::ranges::count(kParts, name, &kw::Part::name) != 0) continue;
    fmt::print(stderr, "usage: timing_accuracy [launches|sleeps|copies|planted|identical]...\n");
    return 2;
  }
  bool met = true;
  for (const kw::Part& part : kParts) {
    if (chosen.empty() || std::ranges::count(chosen, part.name) != 0) met &= kw::run_apart(part);
  }
  return met ? 0 : 1;
}

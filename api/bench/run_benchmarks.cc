#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "api/bench/benchmark.h"
#include "api/bench/program_flags.h"
#include "emulator/counts.h"
#include "emulator/emulator.h"
#include "harness/results/destinations.h"
#include "harness/results/errors.h"
#include "harness/results/json.h"
#include "harness/results/report.h"
#include "harness/timing/bench/bench_table.h"
#include "harness/timing/bench/nvbench_json.h"
#include "runtime/device/device_access.h"
#include "support/suggest.h"
#include "support/text.h"

namespace kw {
namespace {

struct Sweep {
  std::shared_ptr<const Benchmark::Definition> benchmark;
  std::vector<Axis> axes;
  std::vector<Point> points;
  TimingOptions options;
};

Sweep make_sweep(const std::shared_ptr<const Benchmark::Definition>& benchmark,
                 const ProgramFlags& flags) {
  try {
    for (const auto& [option, value] : benchmark->options) {
      if (option != "counts" &&
          std::ranges::count(timing_flags(), option, &TimingFlag::name) != 0) {
        continue;
      }
      throw InputError(fmt::format("'{}' is not an option of a benchmark", option));
    }
    const Settings timing = merged(benchmark->options, flags.timing);
    const std::vector<Axis> axes = benchmark->make_axes(flags.axes);
    return {benchmark, axes, cartesian_product(axes), read_timing_flags(timing)};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", benchmark->name, error.what()));
  }
}

std::vector<Sweep> choose_sweeps(const ProgramFlags& flags) {
  std::vector<std::string_view> names;
  std::vector<Sweep> sweeps;
  for (const auto& benchmark : registered_benchmarks()) {
    if (std::ranges::count(names, benchmark->name) != 0) {
      throw InputError(fmt::format("two benchmarks are named '{}'", benchmark->name));
    }
    names.emplace_back(benchmark->name);
    const auto picks = [&](const std::string& pattern) {
      return matches_glob(pattern, names.back());
    };
    if (flags.benchmarks.empty() || std::ranges::any_of(flags.benchmarks, picks)) {
      sweeps.push_back(make_sweep(benchmark, flags));
    }
  }
  if (names.empty()) throw InputError("no benchmark is registered");
  for (const std::string& pattern : flags.benchmarks) {
    if (std::ranges::any_of(names, [&](auto name) { return matches_glob(pattern, name); }))
      continue;
    throw InputError(
        fmt::format("no benchmark matches '{}'; there are: {}", pattern, join_names(names)));
  }

  std::vector<std::string_view> axes;
  for (const Sweep& sweep : sweeps) {
    for (const Axis& axis : sweep.axes) axes.emplace_back(axis.name);
  }
  for (const std::string& spelling : flags.axes) {
    const std::string name = axis_name(spelling);
    if (std::ranges::count(axes, name) != 0) continue;
    throw InputError(
        fmt::format("no chosen benchmark has an axis '{}'{}", name, did_you_mean(name, axes)));
  }
  return sweeps;
}

std::string listing(std::span<const Sweep> sweeps) {
  std::string text;
  for (const Sweep& sweep : sweeps) {
    text += fmt::format("{}: {} state(s)\n", sweep.benchmark->name, sweep.points.size());
    for (const Axis& axis : sweep.axes) {
      const std::vector<std::string_view> values(axis.values.begin(), axis.values.end());
      text += fmt::format("  {} ({}): {}\n", axis.name, to_string(axis.kind), join_names(values));
    }
  }
  return text;
}

/// A buffer that the user keeps may outlive the run, so the device owns what it counts into.
Device counting_device(const ProgramFlags& flags, const std::shared_ptr<Counts>& counts) {
  const Target& target = find_target(flags.target.empty() ? "sm_90" : flags.target);
  return DeviceAccess::wrap({open_emulator(target, {.counts = counts.get()}).release(),
                             [counts](DeviceBackend* device) { delete device; }});
}

int run(const ProgramFlags& flags) {
  const bool counting = read_timing_flags(flags.timing).counts;
  const std::vector<Sweep> sweeps = choose_sweeps(flags);
  if (flags.list) {
    write_report("-", listing(sweeps));
    return 0;
  }
  const std::array paths{flags.json, flags.markdown, flags.csv, flags.nvbench_json};
  FileClaims().write(std::vector<Destination>{{flags.json, kResultsFile},
                                              {flags.markdown, kMarkdownFile},
                                              {flags.csv, kCsvFile},
                                              {flags.nvbench_json, kNvbenchFile}});
  const auto say = [&](const std::string& text) {
    if (std::ranges::count(paths, "-") == 0) return write_report("-", text);
    std::fputs(text.c_str(), stderr);
  };

  if (counting) require_emulator_for_counts(flags.device);
  const auto counts = counting ? std::make_shared<Counts>() : nullptr;
  const Device device =
      counting ? counting_device(flags, counts) : Device::open(flags.device, flags.target);
  DeviceBackend& backend = *DeviceAccess::backend(device);
  const Stream stream(backend);
  say(fmt::format("On {} ({})\n", device.name(), device.target()));

  std::vector<StageResult> results;
  for (const Sweep& sweep : sweeps) {
    const Bench bench{backend, sweep.options, flags.seed, stream.get(), counts.get()};
    for (const Point& point : sweep.points) {
      say(to_string(results.emplace_back(run_state(*sweep.benchmark, point, device, bench))));
    }
    const auto own = std::span(results).last(sweep.points.size());
    if (own.size() > 1) say('\n' + to_markdown(bench_table(own)) + '\n');
  }
  const Json described = device_json(backend.info());
  write_report(flags.json, json_text(report_json(described, results)));
  write_report(flags.markdown, to_markdown(bench_table(results)));
  write_report(flags.csv, to_csv(bench_table(results)));
  write_report(flags.nvbench_json, nvbench_json(described, results));
  return exit_code(without_skipped_states(results));
}

}  // namespace

int run_benchmarks(int argc, const char* const* argv) {
  const std::string program = argc > 0 ? argv[0] : "benchmark";

  try {
    const ProgramFlags flags =
        read_program_flags(std::vector<std::string>(argv + std::min(argc, 1), argv + argc));
    if (!flags.help) return run(flags);
    write_report("-", program_help(program));
    return 0;
  } catch (const std::exception&) {
    const auto [message, exit_code] = current_failure();
    std::fputs(fmt::format("{}: error: {}\n", program, message).c_str(), stderr);
    return exit_code;
  }
}

}  // namespace kw

#include "tools/fuzz_speed.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/counts.h"
#include "harness/results/report.h"
#include "harness/timing/bench/bench_stage.h"
#include "harness/timing/bench/statistics.h"
#include "harness/timing/speed/least_work.h"
#include "harness/timing/speed/model_graph.h"
#include "ir/syntax/printer.h"
#include "tools/cases.h"
#include "tools/flags.h"
#include "tools/fuzz_worker.h"
#include "tools/output.h"

DECLARE_string(save);

namespace kw::cli {
namespace {

constexpr std::int64_t kTimedElements = 1 << 27;
constexpr std::int64_t kCountedElements = 1 << 20;
constexpr std::size_t kListed = 10;

/// Makes a result of `bench` one of `fuzz`, whose efficiency is against the graph's own floor.
void judge_speed(StageResult& result, const Graph& graph, const Target& target) {
  const LeastWork least = least_work(graph, target);
  Json& details = result.details;
  result.stage = "fuzz";
  details.update({{"text", to_string(graph)},
                  {"least_bytes", least.bytes},
                  {"reread_bytes", least.reread_bytes},
                  {"least_instructions", least.instructions}});
  if (details.contains("kernel_us")) {
    const double floor = floor_us(target, least);
    const auto us = result.detail<double>("kernel_us");
    details.update({{"floor_us", floor}, {"efficiency", floor / us}});
    result.summary = fmt::format("{:.1f} us for a floor of {:.1f}", us, floor);
  } else if (details.contains("emulated_counts")) {
    const Json& counts = details.at("emulated_counts");
    const double bytes = kSectorBytes * (counts.at("global_sectors_read").get<double>() +
                                         counts.at("global_sectors_written").get<double>());
    details["efficiency"] = least.all_bytes() / bytes;
    result.summary =
        fmt::format("{:.0f} B of sectors for a floor of {:.0f}", bytes, least.all_bytes());
  }
}

/// Every other graph has a step that indexes, scans or selects.
bool indexes(std::uint64_t number) { return number % 2 == 1; }

/// `efficiencies` ascend.
void say_spread(std::string_view which, const std::vector<double>& efficiencies) {
  if (efficiencies.empty()) return;
  say(fmt::format("Efficiency of {}{}: median {:.2f}, nine in ten at least {:.2f}, least {:.2f}\n",
                  efficiencies.size(), which, median(efficiencies), quantile(efficiencies, 0.1),
                  efficiencies[0]));
}

void list_slowest(std::vector<StageResult> results) {
  std::erase_if(results, [](const StageResult& r) { return !r.details.contains("efficiency"); });
  if (results.empty()) return;
  const auto efficiency = [](const StageResult& r) { return r.detail<double>("efficiency"); };
  std::ranges::sort(results, {}, efficiency);
  std::vector<double> efficiencies;
  std::vector<double> plain;
  std::vector<double> indexing;
  std::string kernels;
  for (const StageResult& result : results) {
    efficiencies.push_back(efficiency(result));
    (indexes(result.detail<std::uint64_t>("case")) ? indexing : plain)
        .push_back(efficiency(result));
    const std::string line =
        fmt::format("{:.2f}  {}  {} in {} launch(es)\n", efficiency(result), result.kernel,
                    result.summary, result.detail<int>("launches"));
    if (efficiencies.size() <= kListed) say(line);
    kernels += fmt::format("# {}{}\n", line, result.detail<std::string>("text"));
  }
  say_spread("", efficiencies);
  say_spread(" without indexing", plain);
  say_spread(" with indexing", indexing);
  if (FLAGS_save.empty()) return;
  const std::string path = save_kernels(FLAGS_save, fmt::format("speed_{}", FLAGS_seed),
                                        [&](const std::string&) { return kernels; });
  say(fmt::format("Saved in '{}', the slowest first\n", path));
}

}  // namespace

Exit fuzz_speed(std::span<const std::uint64_t> numbers, std::optional<std::int64_t> most_elements) {
  Session session(device_placement());
  const bool counts = session.device().at("kind") == "emulator";
  const Target target = target_of(session.device());
  say(heading(session.device()));
  if (counts) say("Sectors stand in for time; those that a cache would serve count too\n");

  const TimingOptions timing{
      .stop = StopRule::count, .batch = false, .verify = false, .counts = counts};
  std::vector<StageResult> results;
  for (const std::uint64_t number : numbers) {
    const Graph graph = draw_model_graph(
        FLAGS_seed, number, most_elements.value_or(counts ? kCountedElements : kTimedElements),
        indexes(number));
    const BenchRequest request{request_for(graph, {math_flag()}), timing, FLAGS_seed};
    StageResult& result = results.emplace_back(session.run(request, timeout_flag()));
    result.add_first({{"case", number}});
    judge_speed(result, graph, target);
    if (!result.passed()) show(result);
  }
  list_slowest(results);
  write_json(report_json(session.device(), results));
  return exit_status(results);
}

}  // namespace kw::cli

// Fits the constants of ir/cost_constants.h to an NVIDIA GPU, in three steps:
//
//     fit_costs draw 1 300 > random.kw                # a seed and a count
//     fit_costs measure random.kw 24 > times.tsv      # up to 24 schedules of each kernel
//     fit_costs fit random.kw times.tsv               # needs no GPU
//
// A line of the table is a kernel, a schedule, its time, and each launch's registers and spilled
// bytes. The first of each kernel is the default.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <fstream>
#include <future>
#include <map>
#include <random>
#include <set>
#include <thread>

#include "codegen/generate.h"
#include "codegen/schedule/candidates.h"
#include "codegen/schedule/cost.h"
#include "codegen/schedule/plan.h"
#include "harness/timing/bench/bench_program.h"
#include "harness/timing/bench/cold_timer.h"
#include "harness/timing/speed/model_graph.h"
#include "ir/cost_constants.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "kernwright/device.h"
#include "ops/expand.h"
#include "ops/registry.h"
#include "runtime/compile/compiler.h"
#include "runtime/device/device_access.h"

namespace kw {
namespace {

Plan plan_of(const Graph& graph, const std::string& schedule) {
  return plan_launches(expand_composites(graph), find_target("h100"), parse_overrides(schedule));
}

double predicted(std::span<const LaunchWork> launches,
                 const CostConstants& constants = kH100Costs) {
  static thread_local Target target = find_target("h100");
  target.costs = &constants;
  double us = 0;
  for (const LaunchWork& work : launches) us += predict_us(work, target);
  return us;
}

std::vector<LaunchWork> launches_of(const Plan& plan) {
  std::vector<LaunchWork> launches;
  launches.reserve(plan.launches.size());
  for (const PlannedLaunch& launch : plan.launches) launches.push_back(launch.work);
  return launches;
}

/// One in three is small enough for latency to decide.
void print_graphs(std::uint64_t seed, std::uint64_t count) {
  for (std::uint64_t i = 0; i < count; ++i) {
    const int bits = i % 3 == 0 ? 19 + static_cast<int>(i / 3 % 6) : 27;
    fmt::print("{}\n", to_string(draw_model_graph(seed, i, std::int64_t{1} << bits)));
  }
}

/// The default with its choices spelt out, the first choice, and random steps from either. None is
/// left to the search, so they mean the same whatever the constants.
std::vector<std::string> draw_schedules(const Graph& graph, std::size_t count) {
  constexpr double kSlowest = 1.8;
  const Plan usual = plan_of(graph, "join=false");
  Settings pinned = {{"search", "false"}, {"fusion", to_string(usual.fusion)}};
  const auto numbered = [](std::size_t launch, const Settings& knobs) {
    Settings result;
    for (const auto& [knob, value] : knobs) result[fmt::format("{}.{}", launch + 1, knob)] = value;
    return result;
  };
  Settings chosen = pinned;
  for (std::size_t i = 0; i < usual.launches.size(); ++i)
    chosen = merged(chosen, numbered(i, usual.launches[i].chosen));
  std::vector<Settings> drawn = {chosen, {{"search", "false"}}};
  const auto source_of = [&](const Settings& knobs) {
    return generate(graph, {find_target("h100"), MathMode::strict, to_string(knobs)}).source;
  };
  std::set<std::string> sources = {source_of(drawn[0]), source_of(drawn[1])};
  std::mt19937 random(1);
  for (std::size_t tries = 0; drawn.size() < count && tries < 20 * count; ++tries) {
    Settings next = drawn[random() % 3 == 0 ? 0 : random() % drawn.size()];
    try {
      const Plan plan = plan_of(graph, to_string(next));
      const std::size_t at = random() % plan.launches.size();
      const PlannedLaunch& launch = plan.launches[at];
      std::vector<Settings> steps =
          neighbours(launch.domain, launch.schedule, launch.work.wave(find_target("h100")));
      if (random() % 3 == 0 && at < usual.launches.size() &&
          !usual.launches[at].alternatives.empty()) {
        steps = usual.launches[at].alternatives;
        std::erase_if(next, [&](const auto& knob) {
          return std::strtoul(knob.first.c_str(), nullptr, 10) > at;
        });
      }
      if (steps.empty() || launch.is_extra) continue;
      next = merged(next, numbered(at, steps[random() % steps.size()]));
      if (random() % 12 == 0)
        next = {{"search", "false"},
                {"fusion", to_string(kFusions[random() % std::size(kFusions)])}};
      if (predicted(launches_of(plan_of(graph, to_string(next)))) <
              kSlowest * predicted(launches_of(usual)) &&
          sources.insert(source_of(next)).second) {
        drawn.push_back(next);
      }
    } catch (const InputError&) {
      continue;
    }
  }
  std::vector<std::string> schedules;
  schedules.reserve(drawn.size());
  for (const Settings& settings : drawn) schedules.push_back(to_string(settings));
  return schedules;
}

void time_schedules(const std::vector<Graph>& graphs, std::size_t count) {
  using Variants = std::vector<std::pair<std::string, Program>>;
  const Device device = Device::open("cuda");
  DeviceBackend& backend = *DeviceAccess::backend(device);
  // Other threads fill the cache of compiled code.
  std::vector<std::promise<Variants>> compiled(graphs.size());
  std::atomic<std::size_t> next = 0;
  const auto compile = [&] {
    for (std::size_t i = next++; i < graphs.size(); i = next++) {
      Variants variants;
      for (const std::string& schedule : draw_schedules(graphs[i], count)) {
        variants.emplace_back(
            schedule, generate(graphs[i], {backend.info().target, MathMode::strict, schedule}));
        compile_program(variants.back().second);
      }
      compiled[i].set_value(std::move(variants));
    }
  };
  std::vector<std::jthread> compilers;
  while (compilers.size() + 1 < std::max(std::thread::hardware_concurrency(), 2U))
    compilers.emplace_back(compile);

  ColdTimer timer(backend);
  for (std::size_t i = 0; i < graphs.size(); ++i) {
    const BenchTensors tensors(graphs[i], backend, 0);
    for (const auto& [schedule, program] : compiled[i].get_future().get()) {
      const Timing timing = timer.time(LoadedProgram(backend, program), tensors.pointers(), 3);
      fmt::print("{}\t{}\t{:.2f}", graphs[i].name, schedule, timing.kernel_us);
      for (const KernelResources& kernel : compile_program(program).kernels)
        fmt::print("\t{}+{}", kernel.registers, kernel.spill_bytes);
      fmt::print("\n");
    }
    std::fflush(stdout);
  }
}

struct Sample {
  std::vector<LaunchWork> launches;
  double us = 0;
};
using Samples = std::map<std::string, std::vector<Sample>>;

/// Only the order among a kernel's schedules matters, so their common error counts for less. Errors
/// count by their size, not its square, and most where a schedule is or seems near the best.
double loss(const Samples& samples, const CostConstants& constants) {
  double total = 0;
  for (const auto& [name, variants] : samples) {
    std::vector<double> times;
    for (const Sample& sample : variants) times.push_back(predicted(sample.launches, constants));
    const double best = std::ranges::min(variants, {}, &Sample::us).us;
    double bias = 0;
    double weights = 0;
    double regret = 0;
    const double least = std::ranges::min(times);
    for (std::size_t i = 0; i < times.size(); ++i) {
      bias += std::log(times[i] / variants[i].us) / static_cast<double>(times.size());
      const double weight = std::pow(least / times[i], 20);
      weights += weight;
      regret += weight * std::log(variants[i].us / best);
    }
    for (std::size_t i = 0; i < times.size(); ++i) {
      total +=
          std::abs(std::log(times[i] / variants[i].us) - bias) / static_cast<double>(times.size());
    }
    total += std::abs(bias) / 2 + regret / weights;
  }
  return total / static_cast<double>(samples.size());
}

void fit(const std::vector<Graph>& graphs, const char* table) {
  Samples samples;
  std::ifstream lines(table);
  for (std::string name, schedule, us; std::getline(lines >> name >> schedule, us);) {
    const auto graph = std::ranges::find(graphs, name, &Graph::name);
    if (graph == graphs.end()) throw InputError(fmt::format("there is no kernel '{}'", name));
    samples[name].push_back({launches_of(plan_of(*graph, schedule)), std::stod(us)});
  }
  using Numbers = std::array<double, sizeof(CostConstants) / sizeof(double)>;
  auto best = std::bit_cast<Numbers>(kH100Costs);
  double least = loss(samples, kH100Costs);
  fmt::print("loss before: {:.4f}\n", least);
  for (int round = 0; round < 17; ++round) {
    const double step = std::pow(1.5, std::pow(0.8, round));
    for (std::size_t i = 2; i < 2 * best.size(); ++i) {
      Numbers tried = best;
      tried[i / 2] *= i % 2 == 0 ? step : 1 / step;
      if (const double value = loss(samples, std::bit_cast<CostConstants>(tried)); value < least) {
        least = value;
        best = tried;
      }
    }
  }
  fmt::print("loss after: {:.4f}\nthe constants, in their order:", least);
  for (const double constant : best) fmt::print(" {:.3g}", constant);
  fmt::print("\n");
}

}  // namespace
}  // namespace kw

int main(int argc, char** argv) try {
  const std::string_view step = argc == 4 ? argv[1] : "";
  if (step == "draw") return kw::print_graphs(std::stoul(argv[2]), std::stoul(argv[3])), 0;
  if (step != "measure" && step != "fit") {
    throw kw::InputError(
        "usage: fit_costs draw SEED COUNT | measure FILE.kw SCHEDULES | fit FILE.kw TABLE");
  }
  const std::vector<kw::Graph> graphs = kw::parse_file(argv[2], kw::builtin_ops());
  step == "fit" ? kw::fit(graphs, argv[3]) : kw::time_schedules(graphs, std::stoul(argv[3]));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}

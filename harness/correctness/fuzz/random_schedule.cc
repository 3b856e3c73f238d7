#include "harness/correctness/fuzz/random_schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/generate.h"
#include "harness/kernels/schedule_moves.h"
#include "ops/expand.h"

namespace kw {
namespace {

using Words = std::vector<std::string>;

/// With the odd values that the tuner would never try.
std::vector<SearchAxis> knob_values() {
  std::vector<SearchAxis> knobs = {
      {"map", {"auto", "thread", "warp", "block"}},
      {"lanes", {"columns", "rows"}},
      {"vector", {"1", "2", "3", "4", "8", "16"}},
      {"threads", {"1", "2", "3", "4", "8", "16", "32", "48", "64", "96", "128", "192", "1024"}},
      {"teams", {"1", "2", "3", "4", "8", "24", "32", "64", "256"}},
      {"unroll", {"1", "2", "3", "4", "7", "16"}},
      {"row_unroll", {"1", "2", "3", "4"}},
      {"split", {"1", "2", "3", "4", "8", "40"}},
      {"finish", {"cluster", "ticket", "launch"}},
      {"residency", {"none", "registers", "shared", "launches"}},
      {"halo", {"0", "2", "3", "4", "8"}},
      {"blocks", {"0", "1", "3"}},
      {"rfactor", {"none", "inner", "outer"}},
      {"share", {"0", "1", "2", "3", "4"}},
      {"fusion", {"separate", "rows", "merged", "staged", "factored", "nested", "unrolled"}},
      {"search", {"true", "false"}},
      {"join", {"true", "false"}},
      {"occupancy", {"0", "1", "2"}}};
  for (const auto& [name, value] : every_knob({})) {
    if (value == "false" || value == "true") knobs.push_back({name, {"true", "false"}});
  }
  return knobs;
}

std::int64_t threads_of(const Program& program) {
  std::int64_t threads = 0;
  for (const Launch& launch : program.launches) {
    threads += std::int64_t{launch.grid.x} * launch.block.x;
  }
  return threads;
}

/// Walks from the default schedule, by steps that leave it legal.
class ScheduleWalk {
 public:
  ScheduleWalk(Dice& dice, const Graph& graph, const Target& target, Settings& settings)
      : dice_(dice),
        graph_(graph),
        expanded_(expand_composites(variant_graph(graph, {target}))),
        target_(target),
        settings_(settings),
        // Blocks that are nearly all idle cost the emulator much and show little.
        most_threads_(std::max<std::int64_t>(4 * threads_of(generate(graph, {target})), 1 << 15)) {}

  void walk() {
    if (plan(target_).launches.empty() || dice_.one_in(8)) return;
    if (dice_.one_in(3)) try_step(as_on(random_miniature(dice_, target_)));
    constexpr int kMostTries = 40;
    std::int64_t steps = dice_.below(5) + (settings_.empty() ? 1 : 0);
    for (int tries = 0; steps > 0 && tries < kMostTries; ++tries) steps -= try_step(next()) ? 1 : 0;
  }

 private:
  Plan plan(const Target& target) const {
    return plan_launches(expanded_, target, parse_overrides(to_string(settings_)));
  }

  /// The knobs in which another GPU's default differs from ours.
  Settings as_on(const Target& other) const {
    const Plan ours = plan(target_);
    const Plan theirs = plan(other);
    Settings knobs;
    for (std::size_t i = 0; i < std::min(ours.launches.size(), theirs.launches.size()); ++i) {
      const Settings usual = every_knob(ours.launches[i].schedule);
      for (const auto& [name, value] : every_knob(theirs.launches[i].schedule)) {
        if (usual.at(name) != value) knobs[fmt::format("{}.{}", i + 1, name)] = value;
      }
    }
    return knobs;
  }

  Settings next() {
    if (dice_.one_in(2)) return merged(settings_, random_knobs(dice_));
    return dice_.pick(schedule_moves(settings_, plan(target_), target_)).settings;
  }

  bool try_step(Settings next) {
    Settings before = std::exchange(settings_, std::move(next));
    try {
      const Program program = generate(graph_, {target_, MathMode::strict, to_string(settings_)});
      if (threads_of(program) <= most_threads_) return true;
    } catch (const InputError&) {
      settings_ = std::move(before);
      return false;
    }
    settings_ = std::move(before);
    return false;
  }

  Dice& dice_;
  const Graph& graph_;
  Graph expanded_;
  const Target& target_;
  Settings& settings_;
  std::int64_t most_threads_;
};

}  // namespace

Target random_target(Dice& dice) {
  const std::span<const Target> targets = known_targets();
  return dice.one_in(6) ? find_target("h100") : targets[dice.below(std::ssize(targets))];
}

Target random_miniature(Dice& dice, Target target) {
  if (!dice.one_in(4)) target.sm_count = 1 + static_cast<int>(dice.below(3));
  return target;
}

Settings random_knobs(Dice& dice) {
  static const std::vector<SearchAxis> knobs = knob_values();
  Settings settings;
  for (auto count = 1 + dice.below(5); count > 0; --count) {
    auto [name, values] = dice.pick(knobs);
    if (dice.one_in(8)) name = fmt::format("{}.{}", 1 + dice.below(2), name);
    if (dice.one_in(20)) values = Words{"0", "1024", "1073741824"};
    settings[name] = dice.pick(values);
  }
  return settings;
}

Settings random_schedule(Dice& dice, const Graph& graph, const Target& target) {
  Settings settings;
  try {
    ScheduleWalk(dice, graph, target, settings).walk();
  } catch (const std::exception&) {
    // The worker will meet the same, and report it.
    return settings;
  }
  return settings;
}

}  // namespace kw

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "codegen/schedule/legality.h"
#include "codegen/schedule/order.h"
#include "harness/kernels/schedule_moves.h"
#include "harness/timing/tune/search_space.h"
#include "kernwright/error.h"
#include "ops/expand.h"
#include "support/digest.h"

namespace kw {
namespace {

/// Without the comments, which spell out knobs that may have had no effect.
std::string fingerprint_of(const Program& program) {
  std::string code;
  for (llvm::StringRef rest = program.source; !rest.empty(); rest = rest.split('\n').second) {
    if (!rest.starts_with("//")) code += rest.split('\n').first;
  }
  for (const Launch& launch : program.launches) {
    code += fmt::format("\n{} {} {} {} {}", launch.grid.x, launch.block.x, launch.cluster.x,
                        launch.dynamic_shared_bytes, launch.dependence == Dependence::overlapped);
  }
  return short_digest({code});
}

/// The elements that a thread goes through one after another, over all launches.
double serial_work(const Plan& plan, const Target& target) {
  const auto resident = static_cast<double>(target.sm_count) * target.threads_per_sm;
  double work = 0;
  for (const PlannedLaunch& launch : plan.launches) {
    const double threads = static_cast<double>(grid_blocks(launch.domain, launch.schedule).hint()) *
                           launch.schedule.block_threads();
    // Threads past the end of the space fill the device too, and do nothing.
    work += std::max(static_cast<double>(launch.domain.rows.hint() * launch.domain.columns.hint()),
                     threads) /
            std::clamp(threads, 1.0, resident);
  }
  return work;
}

class ScheduleSpace final : public SearchSpace {
 public:
  ScheduleSpace(const Graph& graph, const SpaceOptions& options)
      : graph_(std::make_shared<const Graph>(graph)),
        options_(options),
        fixed_(parse_settings(options.codegen.schedule)),
        expanded_(expand_composites(
            variant_graph(graph, {options.codegen.target, options.codegen.math}))),
        usual_(plan_of({})),
        axes_(options.axes.empty() ? schedule_axes(usual_, target()) : options.axes) {
    parse_overrides(options.codegen.schedule);
    for (const SearchAxis& axis : options.axes) {
      for (const std::string& value : axis.values) parse_overrides(axis.name + '=' + value);
    }
    if (options.axes.empty()) usual_work_ = serial_work(plan_of(fixed_), target());
  }

  Candidate baseline() const override { return candidate_of({}); }

  Candidate build(const Settings& wanted) const override {
    Settings settings = wanted;
    std::erase_if(settings, [&](const auto& knob) {
      return fixed_.contains(knob.first.substr(knob.first.find('.') + 1));
    });
    settings = merged(std::move(settings), fixed_);
    const Plan plan = plan_of(settings);
    if (options_.same_bits && summation_order(plan) != summation_order(usual_)) {
      throw InputError("it sums in another order than the default");
    }
    // One thread for a long row is legal, but a single call of it could outlast the budget.
    constexpr double kMostTimesTheWork = 16;
    constexpr double kLittleWork = 32;
    if (options_.axes.empty() &&
        serial_work(plan, target()) > kMostTimesTheWork * std::max(usual_work_, kLittleWork)) {
      throw InputError("it leaves most of the device idle");
    }
    return candidate_of(settings);
  }

  const std::vector<SearchAxis>& axes() const override { return axes_; }

  std::vector<Move> moves(const Settings& from) const override {
    if (!options_.axes.empty()) return SearchSpace::moves(from);
    return schedule_moves(from, plan_of(from), target());
  }

  std::string family(const Settings& settings) const override { return schedule_family(settings); }

  void describe(const Candidate& winner, TuningEntry& entry) const override {
    entry.set = options_.set;
    entry.choice = winner.settings.empty() ? "" : to_string(pinned(winner));
  }

 private:
  const Target& target() const { return options_.codegen.target; }

  Plan plan_of(const Settings& settings) const {
    return plan_launches(expanded_, target(), parse_overrides(to_string(settings)));
  }

  Candidate candidate_of(const Settings& settings) const {
    const std::string schedule = to_string(settings);
    const Program program = generate(*graph_, {target(), options_.codegen.math, schedule});
    return {settings, fingerprint_of(program), graph_, schedule};
  }

  /// Every knob spelt out, so that the entry means the same code when the heuristics change.
  Settings pinned(const Candidate& winner) const {
    const auto is_winner = [&](const Settings& settings) {
      try {
        return candidate_of(settings).fingerprint == winner.fingerprint;
      } catch (const InputError&) {
        return false;
      }
    };
    const Plan plan = plan_of(winner.settings);
    Settings knobs = {{"fusion", to_string(plan.fusion)}};
    int number = 0;
    for (const PlannedLaunch& launch : plan.launches) {
      const std::string prefix = fmt::format("{}.", ++number);
      for (const auto& [name, value] : every_knob(launch.schedule)) {
        knobs[prefix + name] = value;
      }
    }
    if (is_winner(knobs)) return knobs;
    // A launch that is one pass of several does not show the knobs that made it so.
    Settings settings = winner.settings;
    for (const auto& knob : knobs) {
      if (Settings more = merged(settings, {knob}); is_winner(more)) settings = std::move(more);
    }
    return settings;
  }

  std::shared_ptr<const Graph> graph_;
  SpaceOptions options_;
  Settings fixed_;
  Graph expanded_;
  Plan usual_;
  std::vector<SearchAxis> axes_;
  double usual_work_ = 0;
};

}  // namespace

std::unique_ptr<SearchSpace> schedule_space(const Graph& graph, const SpaceOptions& options) {
  return std::make_unique<ScheduleSpace>(graph, options);
}

}  // namespace kw

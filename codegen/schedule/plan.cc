// Planning: from a graph to kernels. Each way to fuse it is planned (planner.cc), and the cost
// model picks among the plans. Launches that do not depend on each other are then joined (join.cc).

#include "codegen/schedule/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "codegen/fusion/primitives.h"
#include "codegen/schedule/cost.h"
#include "codegen/schedule/join.h"
#include "codegen/schedule/legality.h"
#include "codegen/schedule/lockstep.h"
#include "codegen/schedule/merge_order.h"
#include "codegen/schedule/planner.h"
#include "support/check.h"

namespace kw {
namespace {

using Attempt = std::variant<Plan, std::string>;

Attempt plan_fused(FusedGraph fused, Fusion fusion, const Target& target,
                   const std::vector<Override>& overrides) {
  Attempt attempt = plan_groups(std::move(fused), target, overrides);
  if (auto* plan = std::get_if<Plan>(&attempt)) plan->fusion = fusion;
  return attempt;
}

double total_us(const Attempt& attempt, const Target& target) {
  const auto* plan = std::get_if<Plan>(&attempt);
  if (plan == nullptr) return std::numeric_limits<double>::infinity();
  double us = 0;
  for (const PlannedLaunch& launch : plan->launches) us += predict_us(launch.work, target);
  return us;
}

Attempt default_plan(const Graph& graph, const Target& target) {
  const FusedGraph merged = fuse(graph);
  Attempt best = plan_fused(merged, Fusion::merged, target, {});
  double limit =
      std::min(total_us(best, target) / kLeastGain, total_us(best, target) - kLeastGainUs);
  const auto value_count = [](const Group& group) { return group.values.size(); };
  for (const Fusion fusion : other_fusions(graph, merged)) {
    FusedGraph fused = fuse(graph, fusion);
    if (std::ranges::equal(fused.groups, merged.groups, {}, value_count, value_count)) continue;
    Attempt other = plan_fused(std::move(fused), fusion, target, {});
    // The compiler finds what neighbouring windows have in common, and the count of work does not.
    constexpr double kUnshared = 0.8;
    const bool shares = fusion == Fusion::unrolled && largest_window(graph) > 1;
    const double us = total_us(other, target) * (shares ? kUnshared : 1);
    if (us >= limit) continue;
    limit = us;
    best = std::move(other);
  }
  return best;
}

/// Whether the knob is already so in each launch that it is for.
bool holds_in(const Plan& plan, const Override& given) {
  if (given.launch > std::ssize(plan.launches)) return false;
  const ScheduleDraft draft({given});
  const Settings wanted = every_knob(draft.get());
  if (!wanted.contains(given.knob)) return draft.map() == RowMap::automatic;
  for (std::size_t i = 0; i < plan.launches.size(); ++i) {
    const bool applies =
        given.launch == 0 ? !plan.launches[i].is_extra : std::cmp_equal(given.launch, i + 1);
    if (applies && every_knob(plan.launches[i].schedule).at(given.knob) != wanted.at(given.knob))
      return false;
  }
  return true;
}

/// Clears the overrides if they change nothing.
Attempt plan_as_told(const Graph& graph, const Target& target, std::vector<Override>& overrides) {
  const auto with = [&](Fusion fusion) {
    return plan_fused(fuse(graph, fusion), fusion, target, overrides);
  };
  const Policy policy = ScheduleDraft(overrides).policy();
  const auto is_given = [&](const char* knob) {
    return std::ranges::count(overrides, knob, &Override::knob) != 0;
  };
  if (graph.batch_invariant && policy.fusion != Fusion::merged) {
    return "illegal schedule: it is batch-invariant, which takes fusion=merged";
  }
  if (is_given("fusion") || !policy.search || policy.map != RowMap::automatic)
    return with(policy.fusion);

  Attempt usual = default_plan(graph, target);
  const auto* plan = std::get_if<Plan>(&usual);
  if (plan == nullptr) return with(Fusion::merged);
  if (std::ranges::all_of(overrides,
                          [&](const Override& given) { return holds_in(*plan, given); })) {
    std::erase_if(overrides, [](const Override& given) { return given.knob != "join"; });
    return usual;
  }
  Attempt attempt = with(plan->fusion);
  return std::holds_alternative<Plan>(attempt) || plan->fusion == Fusion::merged
             ? attempt
             : with(Fusion::merged);
}

void find_depths(Plan& plan, const Target& target) {
  // What the terms have been through by the time that the next launch merges their partial states.
  std::int64_t partial = 0;
  // A scatter's terms may go through several sums whose rows end early.
  std::int64_t ragged = 0;
  for (PlannedLaunch& launch : plan.launches) {
    const std::int64_t own =
        row_depth(launch.group, launch.domain, launch.schedule, target.warp_width);
    const std::int64_t ragged_before = launch.domain.is_ragged ? ragged : 0;
    if (launch.domain.is_ragged || (launch.is_extra && ragged > 0)) ragged += own + 1;
    launch.depth = std::max({launch.depth, own + (launch.is_extra ? partial : ragged_before),
                             scan_depth(launch.domain, launch.schedule, target.warp_width)});
    partial = launch.domain.reduces_across_rows ? column_depth(launch.domain, launch.schedule)
                                                : launch.depth;
  }
  if (plan.fusion != Fusion::factored) return;
  // A term goes through two launches' reductions.
  for (PlannedLaunch& launch : plan.launches) launch.depth *= 2;
}

}  // namespace

Plan plan_launches(const Graph& graph, const Target& target, std::vector<Override> overrides) {
  Attempt attempt = plan_as_told(to_primitives(graph, target), target, overrides);
  if (const auto* refusal = std::get_if<std::string>(&attempt)) {
    // A tensor can be too large for any grid; no other fault of a default schedule is the user's.
    check(!overrides.empty() || !graph.sizes.empty() ||
              refusal->find(kGridLimit) != std::string::npos,
          *refusal);
    throw InputError(*refusal);
  }
  Plan plan = std::get<Plan>(std::move(attempt));
  join_launches(plan, target, overrides);
  find_depths(plan, target);
  return plan;
}

std::string describe_mapping(const PlannedLaunch& launch, const Target& target) {
  const Schedule& s = launch.schedule;
  if (launch.domain.stages == 0 && !launch.domain.is_lockstep()) return "elementwise";
  if (s.split > 1) return fmt::format("{} blocks per row", s.split);
  if (s.threads == 1) return "thread per row";
  if (s.lanes == Lanes::rows) return fmt::format("{} threads per strided row", s.threads);
  if (s.threads < target.warp_width) return fmt::format("{} lanes per row", s.threads);
  return s.threads == target.warp_width ? "warp per row" : "block per row";
}

}  // namespace kw

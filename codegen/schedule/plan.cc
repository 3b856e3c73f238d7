// Planning: from groups to launches. Each group is arranged and gets a schedule. A schedule may ask
// for more launches, one for each pass or one that merges partial states; the group is then split,
// and each piece is planned in turn.

#include "codegen/schedule/plan.h"

#include <fmt/core.h>

#include <utility>

#include "codegen/fusion/rewrites.h"
#include "codegen/fusion/split.h"
#include "codegen/schedule/arrange.h"
#include "codegen/schedule/heuristics.h"
#include "codegen/schedule/in_place.h"
#include "codegen/schedule/legality.h"
#include "codegen/schedule/merge_order.h"
#include "support/check.h"

namespace kw {
namespace {

/// An elementwise launch that is too large for a grid takes fewer blocks, which then loop.
void keep_within_grid(const Domain& domain, const Target& target, ScheduleDraft& draft) {
  const Schedule& s = draft.get();
  if (domain.stages > 0 || s.tile) return;
  const std::int64_t room = most_blocks(s, target) / row_tiles(domain, s);
  if (room > 0 && s.split > room) draft.propose(&Schedule::split, room);
}

class Planner {
 public:
  Planner(std::vector<Buffer> buffers, std::vector<Overwrite> overwrites, const Target& target,
          const std::vector<Override>& overrides)
      : plan_{std::move(buffers)},
        overwrites_(std::move(overwrites)),
        target_(target),
        overrides_(overrides) {}

  /// `inherited_depth` is not zero for a group that merges partial states.
  void add(Group unarranged, std::int64_t inherited_depth = 0) {
    Group group = arrange(std::move(unarranged));
    const Domain unscheduled(group);
    const std::vector<Override> overrides =
        overrides_of_next(unscheduled, inherited_depth != 0 || is_copying_);
    ScheduleDraft draft(overrides);
    std::vector<std::string> reasons = choose_schedule(unscheduled, target_, draft);
    draft.propose(&Schedule::overlap, !plan_.launches.empty() && can_overlap_launches(target_));
    // The rows of a halo are read by two blocks.
    if (overwrites_input(group, overwrites_)) draft.propose(&Schedule::halo, 0);
    keep_within_grid(unscheduled, target_, draft);
    const Schedule& schedule = draft.get();

    if (schedule.online) group = reduce_exponentials_online(group);
    const Domain domain(group);
    if (schedule.residency == Residency::launches && domain.passes > 1 &&
        !domain.reduces_across_rows) {
      auto [first, rest] = split_first_stage(group, scratch_);
      first.notes.insert(first.notes.end(), reasons.begin(), reasons.end());
      add(std::move(first));
      add(std::move(rest));
      return;
    }
    if (schedule.residency == Residency::launches && unscheduled.passes > 1 && domain.passes == 1) {
      // The online form has left one pass, and the knobs of such a launch are still to be chosen.
      add(std::move(group), inherited_depth);
      return;
    }
    if (const auto fault = find_fault(schedule, domain, target_)) {
      const std::string message =
          fmt::format("illegal schedule for launch {}: {}\n  {}", plan_.launches.size() + 1, *fault,
                      to_string(schedule));
      // A tensor can be too large for any grid; no other fault of a default schedule is the user's.
      check(!overrides_.empty() || grid_blocks(domain, schedule) > most_blocks(schedule, target_),
            message);
      throw InputError(message);
    }
    if (!overrides.empty()) reasons.emplace_back("--schedule sets some of the knobs");

    const std::int64_t depth =
        inherited_depth + row_depth(group, domain, schedule, target_.warp_width);
    std::optional<Group> merging;
    if (domain.reduces_across_rows) {
      const PartialLayout layout{std::int64_t{schedule.blocks} * schedule.teams, true};
      std::tie(group, merging) = split_partials(group, layout, scratch_);
    } else if (finishes_by(Finish::launch, domain, schedule)) {
      const PartialLayout layout{schedule.split, false, schedule.lanes == Lanes::columns};
      std::tie(group, merging) = split_partials(group, layout, scratch_);
    }
    plan_.launches.push_back({std::move(group), domain, schedule, std::move(reasons), depth});
    if (!merging) return;
    add(std::move(*merging), domain.reduces_across_rows ? column_depth(domain, schedule) : depth);
  }

  Plan finish() && {
    is_copying_ = true;
    for (Group& copy : write_in_place(plan_, std::exchange(overwrites_, {}))) add(std::move(copy));
    for (const Override& given : overrides_) {
      if (given.launch <= std::ssize(plan_.launches)) continue;
      throw InputError(fmt::format("the schedule sets {} for launch {}, but the last is launch {}",
                                   given.knob, given.launch, plan_.launches.size()));
    }
    return std::move(plan_);
  }

 private:
  /// Knobs without a number are meant for the user's work, not for merging or copying it.
  /// `map` speaks of the rows of reductions, which an elementwise launch does not have.
  std::vector<Override> overrides_of_next(const Domain& domain, bool is_extra) const {
    std::vector<Override> chosen;
    const auto take = [&](std::int64_t launch) {
      for (const Override& given : overrides_) {
        if (given.launch != launch || (given.knob == "map" && domain.stages == 0)) continue;
        chosen.push_back(given);
      }
    };
    if (!is_extra) take(0);
    take(std::ssize(plan_.launches) + 1);
    return chosen;
  }

  Plan plan_;
  Scratch scratch_{plan_.buffers};
  std::vector<Overwrite> overwrites_;
  bool is_copying_ = false;
  const Target& target_;
  const std::vector<Override>& overrides_;
};

}  // namespace

Plan plan_launches(FusedGraph fused, const Target& target, const std::vector<Override>& overrides) {
  put_readers_first(fused);
  Planner planner(std::move(fused.buffers), std::move(fused.overwrites), target, overrides);
  for (const Group& group : fused.groups) planner.add(multiply_by_reciprocals(group));
  return std::move(planner).finish();
}

std::string describe_mapping(const PlannedLaunch& launch, const Target& target) {
  const Schedule& s = launch.schedule;
  if (launch.domain.stages == 0) return "elementwise";
  if (s.split > 1) return fmt::format("{} blocks per row", s.split);
  if (s.threads == 1) return "thread per row";
  if (s.lanes == Lanes::rows) return fmt::format("{} threads per strided row", s.threads);
  if (s.threads < target.warp_width) return fmt::format("{} lanes per row", s.threads);
  return s.threads == target.warp_width ? "warp per row" : "block per row";
}

}  // namespace kw

// From groups to launches. A strategy makes a first choice of knobs for each group. Unless that is
// predicted to be near the limit of memory, the other strategies are tried, the best three are
// improved step by step, and the cost model picks. The user's knobs bind them all.
//
// A schedule may ask for more launches, one for each pass or one that merges partial states. The
// group is then split, each piece is planned in turn, and the candidate costs what they all do.

#include "codegen/schedule/planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "codegen/fusion/rewrites.h"
#include "codegen/fusion/split.h"
#include "codegen/schedule/arrange.h"
#include "codegen/schedule/candidates.h"
#include "codegen/schedule/chain.h"
#include "codegen/schedule/cost.h"
#include "codegen/schedule/heuristics.h"
#include "codegen/schedule/in_place.h"
#include "codegen/schedule/invariant.h"
#include "codegen/schedule/legality.h"
#include "codegen/schedule/lockstep.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

/// A first choice within this of what memory allows is kept with no search.
constexpr double kNearFloor = 1.12;

/// Why a schedule is illegal, if it is.
using Refusal = std::optional<std::string>;

/// What the candidates of one group have in common.
struct Search {
  explicit Search(const Group& group) : group(group), typical(at_hints(group)) {}

  const Group& group;
  /// For counting the work of those that leave the group as it is.
  Group typical;
  /// Many knobs lead to the same schedule.
  std::vector<Schedule> tried;
};

/// An elementwise launch that is too large for a grid takes fewer blocks, which then loop.
void keep_within_grid(const Domain& domain, const Target& target, ScheduleDraft& draft) {
  const Schedule& s = draft.get();
  if (domain.stages > 0 || domain.is_lockstep() || s.tile) return;
  const std::int64_t room = most_blocks(s, target) / row_tiles(domain, s).most();
  if (room > 0 && s.split > room) draft.propose(&Schedule::split, room);
}

/// The compiler does not know how many blocks an SM is meant to hold, and with sizes to carry it
/// often takes the registers of one more, or saves too many. This is that count, or 0.
std::int64_t planned_occupancy(const Schedule& s, const LaunchWork& work, const Target& target) {
  constexpr std::int64_t kLeastRegisters = 64;
  const std::int64_t resident = work.resident_blocks(target);
  const std::int64_t one_wave = ceil_div(work.blocks, target.sm_count);
  if (s.split > 1 && one_wave > 1 && one_wave <= resident &&
      one_wave * work.block_threads * kLeastRegisters <= target.registers_per_sm) {
    return one_wave;
  }
  const bool is_bound_by_rows = s.residency == Residency::shared && s.lanes == Lanes::columns &&
                                (resident + 1) * work.shared_bytes > target.shared_bytes_per_sm;
  return is_bound_by_rows ? resident : 0;
}

/// What a candidate would add to the plan.
struct Outcome {
  Settings knobs;
  Refusal refusal = {};
  std::vector<PlannedLaunch> launches = {};
  std::vector<Buffer> buffers = {};
  double us = std::numeric_limits<double>::infinity();
};

class Planner {
 public:
  Planner(FusedGraph& fused, const Target& target, const std::vector<Override>& overrides)
      : plan_{std::move(fused.buffers)},
        overwrites_(std::move(fused.overwrites)),
        least_depth_(fused.depth),
        is_batch_invariant_(fused.is_batch_invariant),
        target_(target),
        overrides_(overrides) {}

  /// `inherited` are knobs that the group has from the one that it is a piece of.
  Refusal add(const Group& unarranged, const Settings& inherited = {}) {
    const Group group = arranged(unarranged);
    const Policy policy = ScheduleDraft(overrides_of_next(group, {})).policy();
    if (policy.search && inherited.empty() && chain(group)) return {};
    Search search(group);
    Outcome best = attempt(search, inherited);
    const Domain domain(group);
    if (policy.search && policy.map == RowMap::automatic && !domain.is_lockstep() &&
        !domain.is_ragged && !group.is_batch_invariant &&
        best.us > kNearFloor * floor_of(group) + kLeastGainUs) {
      best = improve(search, best);
    }
    for (const Buffer& buffer : best.buffers) {
      scratch_.add(buffer.name, buffer.dtype, buffer.extent(), buffer.role);
    }
    std::ranges::move(best.launches, std::back_inserter(plan_.launches));
    return best.refusal;
  }

  std::variant<Plan, std::string> finish() && {
    for (const Group& copy : write_in_place(plan_, std::exchange(overwrites_, {}))) {
      if (Refusal refusal = place(arranged(copy), {}, true)) return *refusal;
    }
    for (const Override& given : overrides_) {
      if (given.launch <= std::ssize(plan_.launches)) continue;
      return fmt::format("the schedule sets {} for launch {}, but the last is launch {}",
                         given.knob, given.launch, plan_.launches.size());
    }
    return std::move(plan_);
  }

 private:
  Group arranged(const Group& unarranged) const {
    Group group = move_as_bits(unarranged);
    group.is_batch_invariant =
        is_batch_invariant_ &&
        std::ranges::any_of(group.values, &Value::is<Value::State, Value::Scan>);
    return arrange(std::move(group));
  }

  /// Adds the group to the kernel of the `top_k` that it waits for, if it can.
  bool chain(const Group& group) {
    if (overwrites_input(group, overwrites_)) return false;
    for (const Settings& knobs : chaining_knobs(open_chain(plan_.launches), group, target_)) {
      Search search(group);
      Outcome outcome = attempt(search, knobs);
      if (outcome.refusal || outcome.launches.size() != 1 ||
          !can_follow(open_chain(plan_.launches), outcome.launches[0], plan_.buffers))
        continue;
      // A shifted load reaches into the row before, which another block may still be writing.
      if (Peeling(outcome.launches[0].domain, outcome.launches[0].schedule).margin > 0) continue;
      PlannedLaunch& launch = plan_.launches.emplace_back(std::move(outcome.launches[0]));
      launch.is_chained = true;
      launch.chosen.clear();
      launch.group.notes.clear();
      launch.reasons = {"each block goes on to it with the rows that it has selected from"};
      return true;
    }
    return false;
  }

  /// Adds the knobs that fix the order of its reductions, unless the user has set one otherwise.
  Refusal fix_order(const Group& group, std::vector<Override>& overrides) const {
    const Settings given = every_knob(ScheduleDraft(overrides).get());
    for (const auto& [knob, value] : order_knobs(group, target_)) {
      if (std::ranges::count(overrides, knob, &Override::knob) != 0 && given.at(knob) != value) {
        return fmt::format(
            "illegal schedule for launch {}: it is batch-invariant, which takes {}={}",
            plan_.launches.size() + 1, knob, value);
      }
      overrides.push_back({0, knob, value});
    }
    return {};
  }

  double floor_of(const Group& group) const {
    std::map<BufferId, double> bytes;
    const auto note = [&](BufferId buffer, const Access& access) {
      bytes[buffer] = static_cast<double>(distinct_elements(access, group.dims).hint()) *
                      size_of(plan_.buffers[buffer].dtype);
    };
    for (const Value::Load& load : group.all<Value::Load>()) note(load.buffer, load.access);
    for (const Store& store : group.stores) note(store.buffer, store.access);
    double total = 0;
    for (const auto& entry : bytes) total += entry.second;
    return least_us(total, target_);
  }

  /// Leaves the plan as it was.
  Outcome attempt(Search& search, const Settings& knobs) {
    const std::size_t launches = plan_.launches.size();
    const std::size_t buffers = plan_.buffers.size();
    Outcome outcome{knobs, place(search.group, knobs, false, &search)};
    outcome.buffers = scratch_.take_after(buffers);
    const auto added = plan_.launches.begin() + launches;
    std::move(added, plan_.launches.end(), std::back_inserter(outcome.launches));
    plan_.launches.erase(added, plan_.launches.end());
    if (outcome.refusal) return outcome;
    double us = 0;
    for (const PlannedLaunch& launch : outcome.launches) {
      if (launch.work.shared_bytes > target_.shared_bytes_per_block) return outcome;
      us += predict_us(launch.work, target_);
    }
    outcome.us = us;
    return outcome;
  }

  /// Where a block keeps a whole row, the first choice serves every batch. If both extents are
  /// sizes, another choice then costs a compile, and must gain more.
  static bool is_worth_it(const Domain& domain, double us, const Outcome& first) {
    constexpr double kLeastGainOfVariant = 1.2;
    constexpr double kLeastGainOfVariantUs = 1.5;
    if (domain.passes == 1 || domain.rows.is_fixed() || domain.columns.is_fixed() ||
        first.launches.size() != 1 || first.launches[0].schedule.split > 1) {
      return us * kLeastGain < first.us;
    }
    return us * kLeastGainOfVariant < first.us && us + kLeastGainOfVariantUs < first.us;
  }

  Outcome climb(Search& search, Outcome best) {
    const Group& group = search.group;
    const double floor = floor_of(group);
    constexpr int kMostSteps = 5;
    constexpr double kLeastStep = 1.02;
    for (int step = 0; step < kMostSteps && std::isfinite(best.us); ++step) {
      const PlannedLaunch& launch = best.launches[0];
      if (best.us < kLeastStep * floor) break;
      // The launch of each pass has had a search of its own.
      if (launch.schedule.residency == Residency::launches && Domain(group).passes > 1) break;
      // The model ranks blocks that loop over rows badly, since few random graphs have them.
      if (launch.domain.reduces_across_rows) break;
      Outcome next;
      for (const Settings& change :
           neighbours(launch.domain, launch.schedule, launch.work.wave(target_))) {
        Outcome tried = attempt(search, merged(best.knobs, change));
        if (tried.us < next.us) next = std::move(tried);
      }
      if (next.us * kLeastStep > best.us) break;
      best = std::move(next);
    }
    return best;
  }

  Outcome improve(Search& search, const Outcome& first) {
    constexpr std::size_t kClimbers = 3;
    constexpr double kHopeless = 1.4;
    const Group& group = search.group;
    const Domain domain(group);
    ScheduleDraft draft(overrides_of_next(group, first.knobs));
    choose_schedule(domain, target_, draft);
    // By time, so that of knobs that lead to the same schedule the first stay.
    std::map<double, Outcome> tried;
    const auto note = [&](const Outcome& outcome) {
      if (std::isfinite(outcome.us)) tried.try_emplace(outcome.us, outcome);
    };
    note(first);
    for (const Settings& knobs : other_strategies(group, domain, draft.get(), target_)) {
      note(attempt(search, merged(first.knobs, knobs)));
    }
    if (tried.empty()) return first;
    std::vector<Outcome> climbed;
    for (const auto& entry : tried | std::views::take(kClimbers)) {
      if (entry.first < kHopeless * tried.begin()->first)
        climbed.push_back(climb(search, entry.second));
    }
    std::ranges::for_each(climbed, note);

    Outcome best = is_worth_it(domain, tried.begin()->first, first) ? tried.begin()->second : first;
    PlannedLaunch& launch = best.launches[0];
    const auto name = [](const Outcome& outcome) {
      return outcome.knobs.empty() ? "the first choice" : to_string(outcome.knobs);
    };
    tried.erase(best.us);
    if (best.us != first.us) launch.reasons.push_back("the cost model prefers " + name(best));
    if (!tried.empty()) {
      launch.reasons.push_back(fmt::format("runner-up: {}, at {:.1f} us against {:.1f}",
                                           name(tried.begin()->second), tried.begin()->first,
                                           best.us));
    }
    for (const auto& entry : tried) launch.alternatives.push_back(entry.second.knobs);
    return best;
  }

  /// Adds the launches of an arranged group, with these knobs beneath the user's.
  Refusal place(Group group, const Settings& knobs, bool is_extra = false,
                Search* search = nullptr) {
    std::vector<Override> overrides = overrides_of_next(group, knobs, is_extra);
    const bool has_users_knobs = overrides.size() > knobs.size();
    if (group.is_batch_invariant) {
      if (Refusal refusal = fix_order(group, overrides)) return refusal;
    }
    ScheduleDraft draft(overrides);
    const Schedule& schedule = draft.get();
    const auto refuse = [&](const std::string& fault) {
      return fmt::format("illegal schedule for launch {}: {}\n  {}", plan_.launches.size() + 1,
                         fault, to_string(schedule));
    };
    if (schedule.columns != 0 && !set_columns(group, schedule.columns)) {
      return refuse(
          "columns is for launches that reduce nothing, and a product of their innermost extents");
    }
    const bool is_factored = schedule.rfactor != Factor::none && Domain(group).passes == 1 &&
                             factor_reduction(group, schedule.rfactor);
    const Domain unscheduled(group);
    std::vector<std::string> reasons = choose_schedule(unscheduled, target_, draft);
    draft.propose(&Schedule::overlap, !plan_.launches.empty() && can_overlap_launches(target_));
    // The rows of a halo are read by two blocks.
    if (overwrites_input(group, overwrites_) || unscheduled.scatters)
      draft.propose(&Schedule::halo, 0);
    keep_within_grid(unscheduled, target_, draft);

    if (search != nullptr) {
      if (std::ranges::count(search->tried, schedule) != 0) return "it has been tried";
      search->tried.push_back(schedule);
    }

    if (schedule.online) group = reduce_exponentials_online(group);
    Domain domain = schedule.online ? Domain(group) : unscheduled;
    if (schedule.residency == Residency::launches && unscheduled.passes > 1 &&
        !domain.reduces_across_rows) {
      // The online form may leave just one pass, whose knobs are still to be chosen.
      const Settings piece = {{"residency", "launches"},
                              {"online", schedule.online ? "true" : "false"}};
      if (domain.passes == 1) return add(group, piece);
      auto [first, rest] = split_first_stage(group, scratch_);
      first.notes.insert(first.notes.end(), reasons.begin(), reasons.end());
      if (Refusal refusal = add(first, piece)) return refusal;
      // A search of its own for the rest would double the work with each pass.
      rest = arranged(rest);
      return Domain(rest).passes > 1 ? place(std::move(rest), {{"residency", "launches"}})
                                     : add(rest);
    }
    if (schedule.rfactor != Factor::none && !is_factored) {
      return refuse("rfactor needs one pass, no argmax or argmin, and rows of several runs");
    }
    if (schedule.share != 0) {
      if (!share_rows(group, schedule)) {
        return refuse(
            "share must divide row_unroll, and a run of rows that have an operand in common");
      }
      domain = Domain(group);
    }
    const std::set<BufferId> warm = warm_buffers();
    draft.propose(&Schedule::reverse, reads_again(group, warm) && schedule.blocks == 0 &&
                                          (domain.scan_bytes == 0 || schedule.split == 1));
    if (const auto fault = find_fault(schedule, domain, target_)) return refuse(*fault);
    if (group.is_batch_invariant)
      reasons = {"it is batch-invariant, so its order follows from the length of a row"};
    if (has_users_knobs) reasons.emplace_back("--schedule sets some of the knobs");

    std::optional<Group> merging;
    if (domain.reduces_across_rows) {
      const PartialLayout layout{std::int64_t{schedule.blocks} * schedule.teams, true};
      std::tie(group, merging) = split_partials(group, layout, scratch_);
    } else if (const bool has_parts = finishes_by(Finish::launch, domain, schedule);
               has_parts || is_factored) {
      const PartialLayout layout{has_parts ? schedule.split : 1, false,
                                 schedule.lanes == Lanes::columns && !schedule.tile};
      std::tie(group, merging) = split_partials(group, layout, scratch_);
    }
    std::optional<Group> clearing = add_boards(group, domain, schedule, scratch_);
    const bool is_as_given = search != nullptr && schedule.columns == 0 && !schedule.online &&
                             schedule.share == 0 && !merging && !clearing;
    const auto work_of = [&](const Group& typical) {
      return count_work(typical, domain, schedule, target_, plan_.buffers, warm);
    };
    const LaunchWork work = is_as_given ? work_of(search->typical) : work_of(at_hints(group));
    if (!(domain.rows * domain.columns).is_fixed() && !domain.is_lockstep() &&
        target_.dialect == Dialect::cuda) {
      draft.propose(&Schedule::occupancy, planned_occupancy(schedule, work, target_));
    }
    plan_.launches.push_back({std::move(group), domain, schedule, std::move(reasons), least_depth_,
                              work, is_extra, knobs});
    for (std::optional<Group>* extra : {&merging, &clearing}) {
      if (!*extra) continue;
      if (Refusal refusal = place(arranged(**extra), {}, true)) return refusal;
    }
    return {};
  }

  bool fills_l2(const PlannedLaunch& launch) const {
    return 2 * (launch.work.read_bytes + launch.work.written_bytes) >
           static_cast<double>(target_.l2_bytes);
  }

  /// The last few launches, back to one that has pushed all before it out of L2.
  std::span<const PlannedLaunch> recent_launches() const {
    constexpr std::size_t kMost = 4;
    std::size_t count = 0;
    while (count < std::min(kMost, plan_.launches.size()) &&
           (count == 0 || !fills_l2(*(plan_.launches.end() - count))))
      ++count;
    return std::span(plan_.launches).last(count);
  }

  std::set<BufferId> warm_buffers() const {
    std::set<BufferId> warm;
    for (const PlannedLaunch& launch : recent_launches()) {
      for (const Value::Load& load : launch.group.all<Value::Load>()) warm.insert(load.buffer);
      for (const Store& store : launch.group.stores) warm.insert(store.buffer);
    }
    return warm;
  }

  /// Whether the group reads a buffer of which L2 holds only the end.
  bool reads_again(const Group& group, const std::set<BufferId>& warm) const {
    const auto recent = recent_launches();
    return !recent.empty() && fills_l2(recent[0]) && !recent[0].schedule.reverse &&
           std::ranges::any_of(group.all<Value::Load>(), [&](const Value::Load& load) {
             return warm.contains(load.buffer) &&
                    4 * plan_.buffers[load.buffer].bytes() > target_.l2_bytes;
           });
  }

  /// Knobs without a number are meant for the user's work, not for merging or copying it.
  /// `map` speaks of the rows of reductions, which an elementwise launch does not have.
  std::vector<Override> overrides_of_next(const Group& group, const Settings& knobs,
                                          bool is_extra = false) const {
    std::vector<Override> chosen;
    for (const auto& [knob, value] : knobs) chosen.push_back({0, knob, value});
    const bool reduces = std::ranges::any_of(group.values, &Value::is<Value::State, Value::Scan>);
    const auto take = [&](std::int64_t launch) {
      std::ranges::copy_if(overrides_, std::back_inserter(chosen), [&](const Override& given) {
        return given.launch == launch &&
               (reduces || (given.knob != "map" && given.knob != "rfactor"));
      });
    };
    if (!is_extra) take(0);
    take(std::ssize(plan_.launches) + 1);
    return chosen;
  }

  Plan plan_;
  Scratch scratch_{plan_.buffers};
  std::vector<Overwrite> overwrites_;
  std::int64_t least_depth_;
  bool is_batch_invariant_;
  const Target& target_;
  const std::vector<Override>& overrides_;
};

}  // namespace

std::variant<Plan, std::string> plan_groups(FusedGraph fused, const Target& target,
                                            const std::vector<Override>& overrides) {
  put_readers_first(fused);
  put_followers_next(fused);
  Planner planner(fused, target, overrides);
  for (const Group& group : fused.groups) {
    // Which values are a row's, in a launch that reduces nothing, depends on the batch.
    const Group divided = fused.is_batch_invariant
                              ? multiply_by_reciprocals(group, {})
                              : multiply_by_reciprocals(arrange(group), fused.reduced);
    if (Refusal refusal = planner.add(fuse_exact_products(narrow_comparisons(divided))))
      return *refusal;
  }
  return std::move(planner).finish();
}

}  // namespace kw

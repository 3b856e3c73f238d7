// Horizontal fusion. Launches are sorted into levels, each after all whose results it reads or
// whose operands it overwrites. Those of one level then share a kernel, in which each has a range
// of the blocks. They must agree on the size of a block, and each pays for the registers of the
// hungriest, so a launch joins only where the cost model says that this loses less than a launch
// takes.

#include "codegen/schedule/join.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "codegen/schedule/cost.h"
#include "codegen/schedule/legality.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

/// A kernel's parameters may take 4 KiB.
constexpr std::int64_t kMostPointers = 480;
/// Beyond these the compiler's time grows faster than the code.
constexpr std::int64_t kMostValues = 8192;
/// More would leave an SM fewer blocks.
constexpr std::int64_t kMostSharedBytes = 12 * 1024;

/// The launch, and those that are chained to it.
auto chain_from(const Plan& plan, std::size_t first) {
  std::size_t end = first + 1;
  while (end < plan.launches.size() && plan.launches[end].is_chained) ++end;
  return std::views::iota(first, end);
}

/// The first launch of a chain stands for it all.
std::vector<std::vector<std::size_t>> sort_into_levels(const Plan& plan) {
  // The first level that may read each buffer, and the first that may write it.
  std::vector<std::size_t> readable(plan.buffers.size());
  std::vector<std::size_t> writable(plan.buffers.size());
  std::vector<std::vector<std::size_t>> levels;
  for (std::size_t i = 0; i < plan.launches.size(); ++i) {
    if (plan.launches[i].is_chained) continue;
    std::vector<Value::Load> loads;
    std::vector<Store> stores;
    for (const std::size_t link : chain_from(plan, i)) {
      const Group& group = plan.launches[link].group;
      std::ranges::copy(group.all<Value::Load>(), std::back_inserter(loads));
      std::ranges::copy(group.stores, std::back_inserter(stores));
    }
    std::size_t level = 0;
    for (const Value::Load& load : loads) level = std::max(level, readable[load.buffer]);
    for (const Store& store : stores) level = std::max(level, writable[store.buffer]);
    for (const Value::Load& load : loads)
      writable[load.buffer] = std::max(writable[load.buffer], level + 1);
    for (const BufferId board : boards_of(plan.launches[i].group)) writable[board] = level + 1;
    for (const Store& store : stores) readable[store.buffer] = writable[store.buffer] = level + 1;
    levels.resize(std::max(levels.size(), level + 1));
    levels[level].push_back(i);
  }
  return levels;
}

/// Schedules with blocks of `block` threads, which leave the launch's partial states as they are.
std::vector<Schedule> resized(const PlannedLaunch& launch, int block) {
  Schedule s = launch.schedule;
  if (finishes_by(Finish::cluster, launch.domain, s)) s.finish = Finish::ticket;
  if (s.block_threads() == block) return {s};
  std::vector<Schedule> all;
  if (block % s.threads == 0) {
    all.push_back(s);
    all.back().teams = block / s.threads;
  }
  // A thread that has a row to itself may be what lets it write in place.
  if (s.threads > 1) {
    s.teams = 1;
    s.threads = block;
    s.unroll = static_cast<int>(std::min<std::int64_t>(
        s.unroll, ceil_div(launch.domain.columns.most(), std::int64_t{block} * s.column_vector())));
    if (launch.domain.stages == 0)
      s.split = static_cast<int>(std::min<std::int64_t>(
          ceil_div(launch.domain.columns.most(), s.tile_columns()), 1 << 30));
    all.push_back(s);
  }
  return all;
}

class Joiner {
 public:
  Joiner(Plan& plan, const Target& target, bool may_resize)
      : plan_(plan), target_(target), may_resize_(may_resize) {}

  /// The dearest launch of the level leads a kernel, and the others join it if they can.
  void join(std::vector<std::size_t> level) {
    std::ranges::sort(level, {}, [&](std::size_t i) {
      return std::pair(-predict_us(plan_.launches[i].work, target_), i);
    });
    std::vector<Kernel> kernels;
    for (const std::size_t index : level) {
      constexpr int kMostTries = 4;
      auto open = kernels | std::views::reverse | std::views::take(kMostTries);
      if (std::ranges::any_of(open, [&](Kernel& kernel) { return admit(kernel, index); })) continue;
      kernels.emplace_back();
      enter(kernels.back(), index);
    }
    for (Kernel& kernel : kernels) std::ranges::sort(kernel.launches);
    std::ranges::sort(kernels, {}, &Kernel::launches);
    for (Kernel& kernel : kernels) plan_.kernels.push_back(std::move(kernel.launches));
  }

 private:
  struct Kernel {
    std::vector<std::size_t> launches;
    std::int64_t pointers = 0;
    std::int64_t values = 0;
    std::int64_t blocks = 0;
    std::int64_t shared_bytes = 0;
    std::set<BufferId> loaded;
  };

  static bool is_plain(const PlannedLaunch& launch) {
    const Schedule& s = launch.schedule;
    return !s.tile && s.blocks == 0 && s.halo == 0 && s.occupancy == 0 &&
           !launch.domain.is_lockstep();
  }

  void enter(Kernel& kernel, std::size_t index) const {
    const PlannedLaunch& launch = plan_.launches[index];
    kernel.launches.push_back(index);
    for (const Value::Load& load : launch.group.all<Value::Load>())
      kernel.pointers += kernel.loaded.insert(load.buffer).second ? 1 : 0;
    kernel.pointers +=
        std::ssize(launch.group.stores) + std::ssize(launch.group.all<Value::Argument>());
    if (finishes_by(Finish::ticket, launch.domain, launch.schedule))
      kernel.pointers += 1 + launch.domain.state_bytes / 4;
    // Each extent and stride that depends on sizes is a parameter too.
    if (!(launch.domain.rows * launch.domain.columns).is_fixed())
      kernel.pointers += 4 + 2 * std::ssize(launch.group.dims);
    kernel.values += std::ssize(launch.group.values);
    kernel.blocks += launch.work.blocks;
    kernel.shared_bytes += launch.work.shared_bytes;
  }

  bool admit(Kernel& kernel, std::size_t index) {
    PlannedLaunch& lead = plan_.launches[kernel.launches[0]];
    PlannedLaunch& launch = plan_.launches[index];
    if (!is_plain(lead) || !is_plain(launch)) return false;
    const int block = lead.schedule.block_threads();
    const double before = predict_us(lead.work, target_) + predict_us(launch.work, target_);
    const std::optional<PlannedLaunch> new_lead = fitted(lead, block);
    const std::optional<PlannedLaunch> joining = fitted(launch, block);
    if (!new_lead || !joining) return false;

    const auto with_registers = [&](LaunchWork work) {
      // The estimates are too rough for a small difference to count.
      work.registers = std::max(
          {work.registers, new_lead->work.registers * 2 / 3, joining->work.registers * 2 / 3});
      return predict_us(work, target_);
    };
    // A launch that leaves SMs idle runs beside the other.
    const double own = with_registers(joining->work);
    const double saved =
        std::max(least_us(0, target_), joining->work.blocks < target_.sm_count ? own * 3 / 4 : 0);
    const double after = with_registers(new_lead->work) + own - saved;
    if (after > before) return false;

    const PlannedLaunch alone = std::exchange(launch, *joining);
    Kernel larger = kernel;
    enter(larger, index);
    if (larger.pointers > kMostPointers - 2 * lead.domain.state_bytes ||
        larger.values > kMostValues || larger.shared_bytes > kMostSharedBytes ||
        larger.blocks > std::min<std::int64_t>(most_blocks(lead.schedule, target_), 1 << 29)) {
      launch = alone;
      return false;
    }
    lead = *new_lead;
    kernel = std::move(larger);
    return true;
  }

  /// The launch at its cheapest with such blocks, and with no cluster.
  std::optional<PlannedLaunch> fitted(const PlannedLaunch& launch, int block) const {
    std::optional<PlannedLaunch> best;
    for (const Schedule& schedule : resized(launch, block)) {
      if (schedule == launch.schedule) return launch;
      if (!may_resize_ || !launch.domain.may_peel || find_fault(schedule, launch.domain, target_))
        continue;
      PlannedLaunch other = launch;
      other.schedule = schedule;
      other.work =
          count_work(at_hints(other.group), other.domain, schedule, target_, plan_.buffers, {});
      other.work.read_bytes = launch.work.read_bytes;
      other.reasons.emplace_back("its blocks are made to fit the launches that it is joined with");
      if (!best || predict_us(other.work, target_) < predict_us(best->work, target_))
        best = std::move(other);
    }
    return best;
  }

  Plan& plan_;
  const Target& target_;
  bool may_resize_;
};

}  // namespace

void join_launches(Plan& plan, const Target& target, const std::vector<Override>& overrides) {
  const Policy policy = ScheduleDraft(overrides).policy();
  for (PlannedLaunch& launch : plan.launches) launch.is_chained &= policy.join;
  if (policy.join && policy.search) {
    Joiner joiner(plan, target, overrides.empty());
    for (const auto& level : sort_into_levels(plan)) joiner.join(level);
  }
  if (std::ranges::all_of(plan.kernels, [](const auto& kernel) { return kernel.size() == 1; })) {
    plan.kernels.clear();
    for (std::size_t i = 0; i < plan.launches.size(); ++i) {
      if (!plan.launches[i].is_chained) plan.kernels.push_back({i});
    }
  }
  for (std::vector<std::size_t>& kernel : plan.kernels) {
    std::ranges::copy(chain_from(plan, kernel[0]) | std::views::drop(1),
                      std::back_inserter(kernel));
  }
}

}  // namespace kw

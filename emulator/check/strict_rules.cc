#include "emulator/check/strict_rules.h"

#include <utility>

namespace kw::emulator {

AccessMode StrictRules::admit(const Thread& thread, AccessMode mode, Time now) {
  if (mode.has(kPretests)) mode.traits &= ~kObserves;
  observes_ = mode.has(kObserves);
  if (!observes_) return mode;
  if (!mode.has(kSwaps) || mode.has(kAcquires)) {
    swaps_.erase(thread.id);
    return mode;
  }
  const Swap swap{now, thread.clock.knowledge};
  Swap& known = swaps_.try_emplace(thread.id, swap).first->second;
  if (known.time < std::max(thread.clock.last_fence, thread.block->clock.synced)) known = swap;
  return mode;
}

std::string_view StrictRules::objection(const Thread& thread, const Stamp& earlier, Use later,
                                        Ordering& ordering) {
  if (earlier.observed) return "";
  const auto is_unordered = [&] {
    return ordering.order(thread, earlier.thread, earlier.time) == Order::unordered;
  };
  if (is_atomic(later) && !observes_ && earlier.use == Use::volatile_write && is_unordered())
    return "nothing orders them, so either value may be the one that stays";
  if (!is_store(later) || is_atomic(earlier.use) || swaps_.empty()) return "";
  const auto found = swaps_.find(thread.id);
  if (found == swaps_.end() || is_unordered()) return "";
  const ThreadClock& clock = thread.clock;
  const Time fenced =
      ordering.same_cluster(thread, earlier.thread) ? clock.last_fence : clock.last_device_fence;
  if (found->second.time < std::max({fenced, clock.synced, thread.block->clock.synced})) return "";
  // Was it the swap that told the thread of the earlier access?
  Knowledge& knowledge = const_cast<Thread&>(thread).clock.knowledge;
  std::swap(knowledge, found->second.before);
  const bool only_by_swap = is_unordered();
  std::swap(knowledge, found->second.before);
  return only_by_swap ? "the lock is taken with no fence of a wide enough scope after its atomicCAS"
                      : "";
}

}  // namespace kw::emulator

#include "emulator/check/ordering.h"

#include <algorithm>
#include <utility>

namespace kw::emulator {
namespace {

template <class Phases>
auto& at_phase(Phases& phases, std::uint32_t phase) {
  return phases[phase % phases.size()];
}

}  // namespace

Ordering::Ordering(const LaunchShape& shape, const Target& target, Time& now)
    : now_(now),
      always_in_lockstep_(target.dialect == Dialect::hip),
      warp_width_(target.warp_width),
      block_size_(padded_block_size(shape, target)),
      cluster_size_(block_size_ * shape.cluster.volume()),
      history_({1, warp_width_, block_size_, cluster_size_}) {}

Order Ordering::order_beyond_barriers(const Thread& thread, ThreadId other, Time time) {
  const bool in_warp = same_warp(thread, other);
  const std::uint32_t other_lane = other % warp_width_;
  if (in_warp) {
    const WarpClock& warp = thread.warp->clock;
    if (time < warp_synced(*thread.warp)) return Order::ordered;
    if (!warp.pairs.empty() &&
        time < warp.pairs[thread.get(Register::lane) * warp_width_ + other_lane]) {
      return Order::ordered;
    }
  }
  if (ordered_by_cluster(thread, other, time)) return Order::ordered;
  const Knowledge& knowledge = thread.clock.knowledge;
  if (history_.holds(knowledge.acquired, other, time)) return Order::ordered;
  if (history_.holds(knowledge.seen, other, time)) {
    // A block's threads share one cache, so there is nothing stale for a fence to drop.
    return same_block(thread, other) ? Order::ordered : Order::unacquired;
  }
  if (in_warp && time < std::min(thread.clock.met, thread.warp->lanes[other_lane].clock.met)) {
    return Order::met;
  }
  return Order::unordered;
}

bool Ordering::ordered_by_cluster(const Thread& thread, ThreadId other, Time time) const {
  const std::uint32_t phase = thread.clock.cluster_phase;
  if (phase == 0 || !same_cluster(thread, other)) return false;
  const Thread& earlier = mate(thread, other);
  // The barrier did not wait for a thread that had exited.
  if (earlier.cluster_arrivals < phase) return true;
  return time < std::max(at_phase(earlier.clock.cluster_released, phase),
                         at_phase(earlier.block->clock.cluster_released, phase));
}

bool Ordering::is_init_released(const Thread& thread, ThreadId other, Time time) const {
  const std::uint32_t phase = thread.clock.cluster_phase;
  return phase != 0 && same_cluster(thread, other) &&
         time < at_phase(mate(thread, other).clock.inits_released, phase);
}

const Thread& Ordering::mate(const Thread& thread, ThreadId other) const {
  const std::uint32_t index = other - thread.team->threads[0].id;
  return thread.team->blocks[index / block_size_].threads[index % block_size_];
}

void Ordering::merge(Knowledge& into, const Knowledge& from) {
  const Knowledge before = into;
  into.seen = history_.join(into.seen, from.seen);
  const bool all_acquired = before.acquired == before.seen && from.acquired == from.seen;
  into.acquired = all_acquired ? into.seen : history_.join(into.acquired, from.acquired);
  for (std::size_t scope = 0; scope < kScopes; ++scope) {
    const bool as_inner = scope != 0 && before.fenced[scope] == before.fenced[scope - 1] &&
                          from.fenced[scope] == from.fenced[scope - 1];
    into.fenced[scope] =
        as_inner ? into.fenced[scope - 1] : history_.join(into.fenced[scope], from.fenced[scope]);
  }
  into.awaited_last_launch |= from.awaited_last_launch;
}

void Ordering::start(Team& team) {
  team.clock = {.started = ++now_};
  for (Block& block : team.blocks) block.clock = {};
  for (Thread& thread : team.threads) thread.clock = {};
  // The times in a warp's clock are all before this, so they order nothing new.
}

void Ordering::share(Warp& warp, LaneMask lanes) {
  if (!any_knowledge_) return;
  Knowledge all;
  for_lanes(warp, lanes, [&](const Thread& lane) { merge(all, lane.clock.knowledge); });
  for_lanes(warp, lanes, [&](Thread& lane) { lane.clock.knowledge = all; });
}

void Ordering::sync_pairs(Warp& warp, LaneMask lanes) const {
  std::vector<Time>& pairs = warp.clock.pairs;
  pairs.resize(std::size_t{warp_width_} * warp_width_);
  const auto row = [&](const Thread& lane) {
    return std::span(pairs).subspan(std::size_t{lane.get(Register::lane)} * warp_width_,
                                    warp_width_);
  };
  std::array<Time, 64> known = {};
  for_lanes(warp, lanes, [&](const Thread& lane) {
    std::ranges::transform(row(lane), known, known.begin(), std::ranges::max);
  });
  for_lanes(warp, lanes, [&](const Thread& lane) { known[lane.get(Register::lane)] = now_; });
  for_lanes(warp, lanes, [&](const Thread& lane) {
    std::copy_n(known.begin(), warp_width_, row(lane).begin());
  });
}

void Ordering::warp_operation(Warp& warp, LaneMask lanes, WarpOp op) {
  ++now_;
  share(warp, lanes);
  const bool syncs = op == WarpOp::sync;
  for_lanes(warp, lanes,
            [&](Thread& lane) { (syncs ? lane.clock.synced : lane.clock.met) = now_; });
  if (!syncs) return;
  if (lanes == warp.live) {
    warp.clock.synced = now_;
  } else {
    sync_pairs(warp, lanes);
  }
}

void Ordering::lockstep(Warp& warp, LaneMask lanes) {
  warp.clock.step = ++now_;
  // Lanes that a branch has set aside are in step too, and learn what the others have.
  share(warp, always_in_lockstep_ ? warp.live : lanes);
}

void Ordering::block_barrier(Block& block) {
  const Time before = std::exchange(block.clock.synced, ++now_);
  if (!any_knowledge_) return;
  // Where every thread has just fenced for the device, one node stands for all of theirs.
  const bool all_fenced = std::ranges::all_of(block.threads, [&](const Thread& thread) {
    const ThreadClock& clock = thread.clock;
    return clock.last_device_fence > std::max(clock.last_access, before);
  });
  Knowledge all;
  for (Thread& thread : block.threads) {
    if (all_fenced) thread.clock.knowledge.fenced = {};
    merge(all, thread.clock.knowledge);
  }
  if (all_fenced) {
    const Thread& first = block.threads[0];
    all.fenced.fill(history_.add(first.id, {0, 0, now_, first.clock.cluster_synced}, all.seen));
  }
  for (Thread& thread : block.threads) thread.clock.knowledge = all;
}

void Ordering::bare_barrier(Block& block) {
  const auto has_fenced = [&](const Thread& thread) {
    return thread.clock.last_access <
           std::max({thread.clock.last_fence, block.clock.synced, Time{1}});
  };
  if (std::ranges::all_of(block.threads, has_fenced)) return block_barrier(block);
  block.clock.met = ++now_;
  Past fenced = 0;
  for (const Thread& thread : block.threads) {
    fenced = history_.join(fenced, thread.clock.knowledge.fenced[0]);
  }
  for (Thread& thread : block.threads) {
    thread.clock.knowledge.seen = history_.join(thread.clock.knowledge.seen, fenced);
  }
}

void Ordering::cluster_arrive(Thread& thread, bool releases) {
  const std::uint32_t phase = thread.cluster_arrivals;
  ThreadClock& clock = thread.clock;
  const Time released = releases ? ++now_ : clock.last_fence;
  at_phase(clock.cluster_released, phase) =
      std::max(released, at_phase(clock.cluster_released, phase - 1));
  at_phase(clock.inits_released, phase) = clock.last_init_fence;
  BlockClock& block = thread.block->clock;
  Time& of_block = at_phase(block.cluster_released, phase);
  of_block = std::max(of_block, at_phase(block.cluster_released, phase - 1));
  if (released > block.synced) of_block = block.synced;
  if (any_knowledge_) merge(at_phase(thread.team->clock.knowledge, phase), clock.knowledge);
}

void Ordering::cluster_open(Team& team, std::uint32_t phase) {
  at_phase(team.clock.opened, phase) = ++now_;
}

void Ordering::cluster_wait(Thread& thread) {
  const std::uint32_t phase = thread.cluster_waits;
  thread.clock.cluster_phase = phase;
  thread.clock.cluster_synced = at_phase(thread.team->clock.opened, phase);
  if (any_knowledge_) merge(thread.clock.knowledge, at_phase(thread.team->clock.knowledge, phase));
}

void Ordering::await_last_launch(Thread& thread) {
  any_knowledge_ = true;
  thread.clock.knowledge.awaited_last_launch = true;
}

void Ordering::acquire(Thread& thread) const {
  thread.clock.knowledge.acquired = thread.clock.knowledge.seen;
}

Past Ordering::past_of(const Thread& thread, bool releases) {
  const ThreadClock& clock = thread.clock;
  if (!releases &&
      clock.last_write >= std::max({clock.last_fence, thread.block->clock.synced, Time{1}})) {
    return clock.knowledge.fenced[0];
  }
  const Time own = std::min(clock.last_access + 1, ++now_);
  const Time warp =
      always_in_lockstep_ ? thread.warp->clock.step : std::max(clock.synced, clock.met);
  return history_.add(thread.id, {own, warp, thread.block->clock.synced, clock.cluster_synced},
                      clock.knowledge.seen);
}

void Ordering::learn(Thread& thread, Past past) {
  any_knowledge_ = true;
  Knowledge& knowledge = thread.clock.knowledge;
  // The threads that wait for one phase mostly knew the same before, and then share one set.
  if (knowledge.seen != last_learned_.before || past != last_learned_.past) {
    last_learned_ = {knowledge.seen, past, history_.join(knowledge.seen, past)};
  }
  knowledge.acquired = knowledge.seen = last_learned_.after;
}

void Ordering::release(Thread& thread, Scope scope) {
  any_knowledge_ = true;
  ThreadClock& clock = thread.clock;
  Knowledge& knowledge = clock.knowledge;
  const Past past = past_of(thread);
  clock.last_fence = now_;
  if (scope >= Scope::device) clock.last_device_fence = now_;
  // That holds all that the thread is ordered after, so also what was fenced before.
  std::fill_n(knowledge.fenced.begin(), std::min(static_cast<std::size_t>(scope) + 1, kScopes),
              past);
}

void Ordering::observe(Thread& thread, std::uint64_t address) {
  if (flags_.empty()) return;
  const auto found = flags_.find(address);
  if (found == flags_.end()) return;
  Past& seen = thread.clock.knowledge.seen;
  for (std::size_t scope = 0; scope < kScopes; ++scope) {
    const Release& release = found->second[scope];
    if (reaches(static_cast<Scope>(scope), thread, release.thread)) {
      seen = history_.join(seen, release.past);
    }
  }
}

void Ordering::set_flag(Thread& thread, std::uint64_t address, bool is_update) {
  const auto& fenced = thread.clock.knowledge.fenced;
  if (!is_update && !flags_.empty()) flags_.erase(address);
  if (fenced[0] == 0) return;
  Flag& flag = flags_[address];
  for (std::size_t scope = 0; scope < kScopes; ++scope) {
    if (scope + 1 < kScopes && fenced[scope] == fenced[scope + 1]) continue;
    Release& release = flag[scope];
    if (!reaches(static_cast<Scope>(scope), thread, release.thread)) release.past = 0;
    release = {history_.join(release.past, fenced[scope]), thread.id};
  }
}

}  // namespace kw::emulator

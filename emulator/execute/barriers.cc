#include "emulator/execute/barriers.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "emulator/execute/cluster.h"
#include "emulator/execute/counter.h"

namespace kw::emulator {

void Barriers::reset() {
  live_ = cluster_.team().threads.size();
  phase_ = 0;
  for (Block& block : cluster_.team().blocks) {
    block.live = block.threads.size();
    block.any_left = false;
    block.visitor = nullptr;
  }
}

void Barriers::arrive(Warp& warp, LaneMask lanes, const BarrierRequest& request) {
  Block& block = *warp.block;
  const Thread& thread = warp.first_of(lanes);
  if (block.arrived == 0) {
    block.first_arrival = &thread;
    block.barrier_name = request.name;
  } else if (request.name != block.barrier_name || (request.name == BarrierRequest::kAligned &&
                                                    thread.site != block.first_arrival->site)) {
    cluster_.fault(thread, kDivergentBarrier, [&] {
      return fmt::format("one thread waits at a barrier\nat {},\nand another at a different one",
                         describe_thread(cluster_.grid().kernel, *block.first_arrival));
    });
  }
  const int count = std::popcount(lanes);
  block.arrived += count;
  block.votes += request.predicate != 0 ? count : 0;
  block.barrier_fences &= request.fences != 0;
  warp.at_block_barrier |= lanes;
  cluster_.warps().release_converged(warp);
  if (block.arrived == block.live) release_block(block);
}

/// The hardware counts whole warps, so the lanes meet and one of them acts for all.
std::uint32_t Barriers::named_barrier(Thread& thread, std::uint32_t name, std::uint32_t threads,
                                      bool waits, bool predicate) {
  if (threads == 0 || threads % cluster_.grid().target.warp_width != 0) {
    cluster_.fault(thread, [=] {
      return fmt::format("a barrier for {} threads is not for whole warps", threads);
    });
  }
  const auto meet = [&](WarpOp op) {
    thread.request = {.op = op, .mask = first_lanes(cluster_.grid().target.warp_width), .value = 1};
    return cluster_.warps().operate(thread);
  };
  NamedBarrier& barrier = thread.block->named_barriers[name];
  barrier.votes += predicate ? 1 : 0;
  const LaneMask lanes = meet(WarpOp::ballot);
  if ((lanes & (thread.lane_bit() - 1)) == 0) arrive_for_warp(thread, barrier, threads, waits);
  if (waits) meet(WarpOp::sync);
  return thread.warp->barrier_votes;
}

void Barriers::arrive_for_warp(Thread& thread, NamedBarrier& barrier, std::uint32_t threads,
                               bool waits) {
  // To the checker it is a flag that each warp adds to, and those that wait then see.
  const auto flag = reinterpret_cast<std::uint64_t>(&barrier);
  if (Ordering* ordering = cluster_.ordering()) {
    ordering->release(thread, Scope::block);
    ordering->signal(thread, flag, barrier.arrived != 0);
  }
  if (waits) {
    thread.waiting = Waiting::for_block;
    barrier.waiting.push_back(&thread);
  }
  barrier.arrived += cluster_.grid().target.warp_width;
  if (barrier.arrived >= threads) {
    for (Thread* waiting : barrier.waiting) {
      if (Ordering* ordering = cluster_.ordering()) ordering->observe(*waiting, flag);
      waiting->warp->barrier_votes = barrier.votes;
      cluster_.release(*waiting);
    }
    barrier = {};
  }
  cluster_.sleep_while_waiting(thread);
}

void Barriers::cluster_arrive(Thread& thread, bool releases) {
  Cluster::trace(thread, 0);
  if (thread.cluster_arrivals++ != thread.cluster_waits) {
    cluster_.fault(thread,
                   [] { return "the thread arrived at the cluster's barrier twice with no wait"; });
  }
  if (Ordering* ordering = cluster_.ordering()) ordering->cluster_arrive(thread, releases);
  if (++arrived_ == live_) release_cluster();
}

void Barriers::cluster_wait(Thread& thread) {
  if (Counter* counter = cluster_.counter()) counter->cluster_wait(thread);
  if (++thread.cluster_waits != thread.cluster_arrivals) {
    cluster_.fault(thread, kDeadlock,
                   [] { return "the thread waits at the cluster's barrier with no arrive"; });
  }
  if (phase_ < thread.cluster_waits) {
    Warp& warp = *thread.warp;
    thread.waiting = Waiting::for_cluster;
    warp.at_cluster_barrier |= thread.lane_bit();
    warp.in_hook |= thread.lane_bit();
    cluster_.warps().release_converged(warp);
    cluster_.sleep_while_waiting(thread);
  }
  if (Ordering* ordering = cluster_.ordering()) ordering->cluster_wait(thread);
}

void Barriers::fence(Thread& thread, Scope scope) {
  Cluster::trace(thread, 0);
  if (cluster_.is_lockstep()) cluster_.warps().keep_step(thread);
  if (Ordering* ordering = cluster_.ordering()) {
    ordering->acquire(thread);
    ordering->release(thread, scope);
  }
  // A cluster runs on one host thread, so narrower scopes are in order already.
  if (scope >= Scope::device) std::atomic_thread_fence(std::memory_order_seq_cst);
}

void Barriers::acquire(Thread& thread) {
  Cluster::trace(thread, 0);
  if (Ordering* ordering = cluster_.ordering()) ordering->acquire(thread);
  std::atomic_thread_fence(std::memory_order_acquire);
}

void Barriers::release_inits(Thread& thread) {
  Cluster::trace(thread, 0);
  if (Ordering* ordering = cluster_.ordering()) ordering->release_inits(thread);
}

// Launches never overlap here. The checker reports the accesses that would race if they did.
void Barriers::await_last_launch(Thread& thread) {
  Cluster::trace(thread, 0);
  if (Ordering* ordering = cluster_.ordering()) ordering->await_last_launch(thread);
}

void Barriers::release_next_launch() {
  if (Checker* checker = cluster_.checker()) checker->release_next_launch();
}

void Barriers::leave(Warp& warp, LaneMask lanes) {
  Block& block = *warp.block;
  const int count = std::popcount(lanes);
  block.any_left = true;
  block.live -= count;
  if (block.live == block.arrived && block.arrived != 0) release_block(block);
  if (block.live == 0) block.named_barriers.clear();
  if (block.live == 0 && block.visitor != nullptr) check_visitors(block);
  live_ -= count;
  if (arrived_ == 0) return;
  for_lanes(warp, lanes, [&](const Thread& lane) { arrived_ -= lane.cluster_arrivals > phase_; });
  if (live_ == arrived_ && arrived_ != 0) release_cluster();
}

/// A thread may return before a barrier. It may not go round it to something later in the text, nor
/// on around its loop; one more test of the loop's condition is only its way out.
void Barriers::check_departures(const Block& block) {
  const Thread& waiting = *block.first_arrival;
  for (const Thread& thread : block.threads) {
    if (!thread.has_exited()) continue;
    const auto [at_barrier, gone] = parting(cluster_.grid().kernel, waiting, thread);
    if (gone <= at_barrier + 1) continue;
    cluster_.fault(thread, kDivergentBarrier, [&] {
      return fmt::format(
          "one thread waits at a barrier\nat {},\nand another passes it by and goes on",
          describe_thread(cluster_.grid().kernel, waiting));
    });
  }
}

/// A block's shared memory goes when the block does.
void Barriers::check_visitors(const Block& block) {
  const auto outlasts_visit = [&](const Thread& t) {
    return t.cluster_waits > block.visitor_arrivals;
  };
  // Blocks that poll may have other means to know.
  if (cluster_.memory().has_polled() || std::ranges::any_of(block.threads, outlasts_visit)) return;
  cluster_.fault(block.threads[0], kRace, [&] {
    return fmt::format(
        "a block's shared memory is used from another\nat {},\nand no cluster barrier keeps the "
        "block from exiting first; it was last seen",
        describe_thread(cluster_.grid().kernel, *block.visitor, block.visitor_site));
  });
}

void Barriers::release_block(Block& block) {
  if (std::exchange(block.any_left, false) && block.barrier_name == BarrierRequest::kAligned)
    check_departures(block);
  if (Counter* counter = cluster_.counter()) counter->block_barrier();
  const bool fences = std::exchange(block.barrier_fences, true);
  if (Ordering* ordering = cluster_.ordering())
    fences ? ordering->block_barrier(block) : ordering->bare_barrier(block);
  for (Warp* warp : block.order) {
    const LaneMask lanes = std::exchange(warp->at_block_barrier, 0);
    if (lanes == 0) continue;
    Cluster::trace(warp->first_of(lanes), lanes);
    cluster_.release(*warp, lanes);
  }
  block.arrived = 0;
  block.last_votes = std::exchange(block.votes, 0);
}

void Barriers::release_cluster() {
  for (Block& block : cluster_.team().blocks) {
    for (Warp& warp : block.warps)
      cluster_.release(warp, std::exchange(warp.at_cluster_barrier, 0));
  }
  arrived_ = 0;
  ++phase_;
  if (Ordering* ordering = cluster_.ordering()) ordering->cluster_open(cluster_.team(), phase_);
}

}  // namespace kw::emulator

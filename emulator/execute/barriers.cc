#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "emulator/execute/cluster.h"

// As on the hardware, a barrier does not wait for threads that have exited.
namespace kw::emulator {

std::uint32_t Cluster::block_barrier(Thread& thread, bool predicate,
                                     std::optional<std::uint32_t> name) {
  trace(thread, 0);
  Block& block = *thread.block;
  if (block.arrived++ == 0) {
    block.first_arrival = &thread;
    block.barrier_name = name;
  } else if (name != block.barrier_name || (!name && thread.site != block.first_arrival->site)) {
    fault(thread, kDivergentBarrier, [&] {
      return fmt::format("one thread waits at a barrier\nat {},\nand another at a different one",
                         describe(*block.first_arrival));
    });
  }
  block.votes += predicate ? 1 : 0;
  wait_at_barrier(thread, Waiting::for_block);
  return thread.result;
}

/// The hardware counts whole warps, so the lanes meet and one of them acts for all.
std::uint32_t Cluster::named_barrier(Thread& thread, std::uint32_t name, std::uint32_t threads,
                                     bool waits, bool predicate) {
  if (threads == 0 || threads % grid_.target.warp_width != 0) {
    fault(thread,
          [=] { return fmt::format("a barrier for {} threads is not for whole warps", threads); });
  }
  const auto meet = [&](WarpOp op) {
    thread.request = {.op = op, .mask = ~LaneMask{0} >> (64 - grid_.target.warp_width), .value = 1};
    return warp_operation(thread);
  };
  NamedBarrier& barrier = thread.block->named_barriers[name];
  barrier.votes += predicate ? 1 : 0;
  const LaneMask lanes = meet(WarpOp::ballot);
  if ((lanes & (thread.lane_bit() - 1)) == 0) arrive_for_warp(thread, barrier, threads, waits);
  if (waits) meet(WarpOp::sync);
  return thread.warp->barrier_votes;
}

void Cluster::arrive_for_warp(Thread& thread, NamedBarrier& barrier, std::uint32_t threads,
                              bool waits) {
  // To the checker it is a flag that each warp adds to, and those that wait then see.
  const auto flag = reinterpret_cast<std::uint64_t>(&barrier);
  if (ordering_ != nullptr) {
    ordering_->release(thread, Scope::block);
    ordering_->signal(thread, flag, barrier.arrived != 0);
  }
  if (waits) {
    thread.waiting = Waiting::for_block;
    barrier.waiting.push_back(&thread);
  }
  barrier.arrived += grid_.target.warp_width;
  if (barrier.arrived >= threads) {
    for (Thread* waiting : barrier.waiting) {
      if (ordering_ != nullptr) ordering_->observe(*waiting, flag);
      waiting->warp->barrier_votes = barrier.votes;
      release(*waiting);
    }
    barrier = {};
  }
  sleep_while_waiting(thread);
}

void Cluster::cluster_arrive(Thread& thread, bool releases) {
  trace(thread, 0);
  if (thread.cluster_arrivals++ != thread.cluster_waits) {
    fault(thread, [] { return "the thread arrived at the cluster's barrier twice with no wait"; });
  }
  if (ordering_ != nullptr) ordering_->cluster_arrive(thread, releases);
  if (++arrived_ == live_) release_cluster();
}

void Cluster::cluster_wait(Thread& thread) {
  if (++thread.cluster_waits != thread.cluster_arrivals) {
    fault(thread, kDeadlock,
          [] { return "the thread waits at the cluster's barrier with no arrive"; });
  }
  if (phase_ < thread.cluster_waits) wait_at_barrier(thread, Waiting::for_cluster);
  if (ordering_ != nullptr) ordering_->cluster_wait(thread);
}

void Cluster::fence(Thread& thread, Scope scope) {
  trace(thread, 0);
  if (lockstep_) keep_step(thread);
  if (ordering_ != nullptr) {
    ordering_->acquire(thread);
    ordering_->release(thread, scope);
  }
  // A cluster runs on one host thread, so narrower scopes are in order already.
  if (scope >= Scope::device) std::atomic_thread_fence(std::memory_order_seq_cst);
}

// Launches never overlap here. The checker reports the accesses that would race if they did.
void Cluster::await_last_launch(Thread& thread) {
  trace(thread, 0);
  if (ordering_ != nullptr) ordering_->await_last_launch(thread);
}

void Cluster::release_next_launch() {
  if (checker_ != nullptr) checker_->release_next_launch();
}

void Cluster::wait_at_barrier(Thread& thread, Waiting reason) {
  thread.waiting = reason;
  Warp& warp = *thread.warp;
  warp.at_barrier |= thread.lane_bit();
  if (warp.converging != 0) release_converged(warp);
  if (thread.block->arrived == thread.block->live) release_block(*thread.block);
  sleep_while_waiting(thread);
}

void Cluster::leave_barriers(Thread& thread) {
  Block& block = *thread.block;
  block.any_left = true;
  if (--block.live == block.arrived && block.arrived != 0) release_block(block);
  if (block.live == 0) block.named_barriers.clear();
  if (block.live == 0 && block.visitor != nullptr) check_visitors(block);
  if (thread.cluster_arrivals > phase_) --arrived_;
  if (--live_ == arrived_ && arrived_ != 0) release_cluster();
}

/// A thread may return before a barrier. It may not go round it to something later in the text, nor
/// on around its loop; one more test of the loop's condition is only its way out.
void Cluster::check_departures(const Block& block) {
  const Thread& waiting = *block.first_arrival;
  for (const Thread& thread : block.threads) {
    if (!thread.exited) continue;
    const auto [at_barrier, gone] = parting(grid_.kernel, waiting, thread);
    if (gone <= at_barrier + 1) continue;
    fault(thread, kDivergentBarrier, [&] {
      return fmt::format(
          "one thread waits at a barrier\nat {},\nand another passes it by and goes on",
          describe(waiting));
    });
  }
}

/// A block's shared memory goes when the block does.
void Cluster::check_visitors(const Block& block) {
  const auto outlasts_visit = [&](const Thread& t) {
    return t.cluster_waits > block.visitor_arrivals;
  };
  // Blocks that poll may have other means to know.
  if (has_polled_ || std::ranges::any_of(block.threads, outlasts_visit)) return;
  fault(block.threads[0], kRace, [&] {
    return fmt::format(
        "a block's shared memory is used from another\nat {},\nand no cluster barrier keeps the "
        "block from exiting first; it was last seen",
        describe_thread(grid_.kernel, *block.visitor, block.visitor_site));
  });
}

void Cluster::release_block(Block& block) {
  if (std::exchange(block.any_left, false) && !block.barrier_name) check_departures(block);
  const bool fences = std::exchange(block.barrier_fences, true);
  if (ordering_ != nullptr)
    fences ? ordering_->block_barrier(block) : ordering_->bare_barrier(block);
  for (Thread* thread : block.order) {
    if (thread->waiting != Waiting::for_block) continue;
    thread->result = block.votes;
    thread->warp->at_barrier = 0;
    release(*thread);
  }
  block.arrived = 0;
  block.votes = 0;
}

void Cluster::release_cluster() {
  for (Thread& thread : threads_) {
    if (thread.waiting != Waiting::for_cluster) continue;
    thread.warp->at_barrier &= ~thread.lane_bit();
    release(thread);
  }
  arrived_ = 0;
  ++phase_;
  if (ordering_ != nullptr) ordering_->cluster_open(team_, phase_);
}

}  // namespace kw::emulator

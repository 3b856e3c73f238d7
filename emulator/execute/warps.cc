#include "emulator/execute/warps.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "emulator/execute/cluster.h"

namespace kw::emulator {
namespace {

LaneMask lanes_with_value(Warp& warp, LaneMask lanes, std::uint64_t value) {
  return lanes_where(warp, lanes, [&](const Thread& lane) { return lane.request.value == value; });
}

std::int64_t reduced(WarpOp op, std::int64_t a, std::int64_t b) {
  if (op == WarpOp::add) return a + b;
  if (op == WarpOp::bit_and) return a & b;
  if (op == WarpOp::bit_or) return a | b;
  if (op == WarpOp::bit_xor) return a ^ b;
  return op == WarpOp::min ? std::min(a, b) : std::max(a, b);
}

/// The result of an operation that gives all its lanes the same.
std::uint64_t common_result(Warp& warp, LaneMask lanes, WarpOp op) {
  if (op == WarpOp::ballot) return lanes & ~lanes_with_value(warp, lanes, 0);
  if (op < WarpOp::add) return 0;
  auto result = static_cast<std::int64_t>(warp.first_of(lanes).request.value);
  for_lanes(warp, lanes & (lanes - 1), [&](const Thread& lane) {
    result = reduced(op, result, static_cast<std::int64_t>(lane.request.value));
  });
  return result;
}

bool are_together(const KernelRecord& kernel, const Warp& warp, LaneMask lanes) {
  const Thread& first = warp.first_of(lanes);
  std::uint64_t differences = 0;
  for_lanes(warp, lanes, [&](const Thread& lane) { differences |= lane.site ^ first.site; });
  for (std::uint64_t level = 0; level < kernel.sites[first.site].loop_depth; ++level) {
    for_lanes(warp, lanes,
              [&](const Thread& lane) { differences |= lane.loops[level] ^ first.loops[level]; });
  }
  return differences == 0;
}

LaneMask furthest_behind(const KernelRecord& kernel, const Warp& warp, LaneMask lanes) {
  if (are_together(kernel, warp, lanes)) return lanes;
  const Thread* last = &warp.first_of(lanes);
  LaneMask behind = 0;
  for_lanes(warp, lanes, [&](const Thread& lane) {
    const auto [own, least] = parting(kernel, lane, *last);
    if (own < least) {
      last = &lane;
      behind = 0;
    }
    if (own <= least) behind |= lane.lane_bit();
  });
  return behind;
}

void wait_in_hook(Thread& thread) {
  thread.waiting = Waiting::for_warp;
  thread.warp->in_hook |= thread.lane_bit();
}

}  // namespace

void WarpOperations::arrive(Warp& warp, LaneMask lanes) {
  const LaneMask mask = warp.first_of(lanes).request.mask;
  LaneMask differences = 0;
  for_lanes(warp, lanes, [&](const Thread& lane) { differences |= lane.request.mask ^ mask; });
  if (differences == 0) return arrive_alike(warp, lanes);
  for_lanes(warp, lanes, [&](const Thread& lane) { arrive_alike(warp, lane.lane_bit()); });
}

/// The lanes have the same operation and mask.
void WarpOperations::arrive_alike(Warp& warp, LaneMask lanes) {
  const WarpRequest& request = warp.first_of(lanes).request;
  if (request.lanes != Lanes::named) {
    warp.converging |= lanes;
  } else {
    if (const LaneMask left_out = lanes & ~request.mask; left_out != 0) {
      cluster_.fault(warp.first_of(left_out), kInvalidShuffle, [&] {
        return fmt::format("the mask {:#x} of a warp operation leaves out the calling lane {}",
                           request.mask, std::countr_zero(left_out));
      });
    }
    warp.named |= lanes;
    release_named(warp, request, lanes);
  }
  release_converged(warp);
}

void WarpOperations::arrive_at_step(Warp& warp, LaneMask lanes) {
  warp.converging |= lanes;
  warp.stepping |= lanes;
  release_converged(warp);
}

std::uint64_t WarpOperations::operate(Thread& thread) {
  wait_in_hook(thread);
  arrive_alike(*thread.warp, thread.lane_bit());
  cluster_.sleep_while_waiting(thread);
  return thread.result;
}

void WarpOperations::keep_step(Thread& thread) {
  wait_in_hook(thread);
  arrive_at_step(*thread.warp, thread.lane_bit());
  cluster_.sleep_while_waiting(thread);
}

void WarpOperations::break_step(Warp& warp) {
  const LaneMask lanes = std::exchange(warp.stepping, 0);
  warp.converging &= ~lanes;
  cluster_.release(warp, lanes);
}

void WarpOperations::leave(Warp& warp, LaneMask lanes) {
  warp.live &= ~lanes;
  for_lanes(warp, warp.named, [&](const Thread& lane) {
    if ((warp.named & lane.lane_bit()) != 0) release_named(warp, lane.request, lane.lane_bit());
  });
  release_converged(warp);
}

/// The lanes need the same operation and mask, but may be at different places in the code.
void WarpOperations::release_named(Warp& warp, const WarpRequest& request, LaneMask agreeing) {
  const LaneMask lanes = request.mask & warp.live;
  if ((lanes & ~warp.named) != 0) return;
  const auto differs = [&](const Thread& lane) {
    return lane.request.mask != request.mask || lane.request.op != request.op;
  };
  if (lanes_where(warp, lanes & ~agreeing, differs) != 0) return;
  warp.named &= ~lanes;
  exchange(warp, lanes);
}

void WarpOperations::release_converged(Warp& warp) {
  if (warp.converging == 0 || (warp.converging | warp.named | warp.at_block_barrier |
                               warp.at_cluster_barrier | warp.at_agent) != warp.live)
    return;
  const LaneMask lanes = furthest_behind(cluster_.grid().kernel, warp, warp.converging);
  warp.converging &= ~lanes;
  if ((lanes & warp.stepping) == 0) return exchange(warp, lanes);
  warp.stepping &= ~lanes;
  if (Ordering* ordering = cluster_.ordering()) ordering->lockstep(warp, lanes);
  cluster_.release(warp, lanes);
}

void WarpOperations::exchange(Warp& warp, LaneMask lanes) {
  const Thread& first = warp.first_of(lanes);
  const WarpOp op = first.request.op;
  Cluster::trace(first, lanes);
  if (Ordering* ordering = cluster_.ordering()) ordering->warp_operation(warp, lanes, op);
  if (first.request.lanes == Lanes::matched) check_matched(warp, lanes);
  if (op == WarpOp::shuffle) {
    shuffle(warp, lanes);
  } else if (op == WarpOp::match) {
    for_lanes(warp, lanes, [&](Thread& lane) {
      lane.result = lanes_with_value(warp, lanes, lane.request.value);
    });
  } else {
    const std::uint64_t common = common_result(warp, lanes, op);
    for_lanes(warp, lanes, [&](Thread& lane) { lane.result = common; });
  }
  cluster_.release(warp, lanes);
}

void WarpOperations::shuffle(Warp& warp, LaneMask lanes) {
  const std::uint32_t last_lane = cluster_.grid().target.warp_width - 1;
  const Thread* sources = warp.lanes.data();
  for_lanes(warp, lanes, [=, this](Thread& lane) {
    const std::uint32_t source = lane.request.source_lane & last_lane;
    if ((lanes >> source & 1) != 0) [[likely]] {
      lane.result = sources[source].request.value;
      return;
    }
    lane.result = cluster_.grid().mode.lane_garbage;
    Cluster::trace(lane, source);
    if (Checker* checker = cluster_.checker()) checker->shuffle_from_nowhere(lane, source);
  });
}

void WarpOperations::check_matched(Warp& warp, LaneMask lanes) {
  for (LaneMask left = lanes; left != 0;) {
    const Thread& first = warp.first_of(left);
    const LaneMask mask = first.request.mask;
    const LaneMask alike =
        lanes_where(warp, left, [&](const Thread& lane) { return lane.request.mask == mask; });
    if (alike != mask) {
      cluster_.fault(first, kInvalidShuffle, [&] {
        return fmt::format("the mask {:#x} must be the active lanes that give it, which are {:#x}",
                           mask, alike);
      });
    }
    left &= ~alike;
  }
}

}  // namespace kw::emulator

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "emulator/execute/cluster.h"

namespace kw::emulator {
namespace {

LaneMask lanes_with_mask(Warp& warp, LaneMask lanes, LaneMask mask) {
  LaneMask alike = 0;
  for_lanes(warp, lanes, [&](const Thread& lane) {
    if (lane.request.mask == mask) alike |= lane.lane_bit();
  });
  return alike;
}

LaneMask lanes_with_value(Warp& warp, LaneMask lanes, std::uint64_t value) {
  LaneMask alike = 0;
  for_lanes(warp, lanes, [&](const Thread& lane) {
    if (lane.request.value == value) alike |= lane.lane_bit();
  });
  return alike;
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
  auto result = static_cast<std::int64_t>(warp.lanes[std::countr_zero(lanes)].request.value);
  for_lanes(warp, lanes & (lanes - 1), [&](const Thread& lane) {
    result = reduced(op, result, static_cast<std::int64_t>(lane.request.value));
  });
  return result;
}

}  // namespace

std::uint64_t Cluster::warp_operation(Thread& thread) {
  Warp& warp = *thread.warp;
  const WarpRequest& request = thread.request;
  trace(thread, request.mask << 6 ^ request.source_lane);
  thread.waiting = Waiting::for_warp;
  if (request.lanes != Lanes::named) {
    warp.converging |= thread.lane_bit();
  } else {
    if ((request.mask & thread.lane_bit()) == 0) {
      fault(thread, kInvalidShuffle, [&] {
        return fmt::format("the mask {:#x} of a warp operation leaves out the calling lane {}",
                           request.mask, thread.get(Register::lane));
      });
    }
    warp.named |= thread.lane_bit();
    release_named(warp, request);
  }
  if (warp.converging != 0) release_converged(warp);
  sleep_while_waiting(thread);
  if (request.lanes == Lanes::matched && thread.result != request.mask) {
    fault(thread, kInvalidShuffle, [&] {
      return fmt::format("the mask {:#x} must be the active lanes that give it, which are {:#x}",
                         request.mask, thread.result);
    });
  }
  return thread.result;
}

/// Waits for the lanes that are behind, so that all make the access together.
void Cluster::keep_step(Thread& thread) {
  Warp& warp = *thread.warp;
  thread.request = {.lanes = Lanes::converged};
  thread.waiting = Waiting::for_warp;
  warp.converging |= thread.lane_bit();
  warp.stepping |= thread.lane_bit();
  release_converged(warp);
  sleep_while_waiting(thread);
}

/// On NVIDIA's GPUs, a lane that polls does not hold up the others.
void Cluster::break_step(Warp& warp) {
  const LaneMask lanes = std::exchange(warp.stepping, 0);
  warp.converging &= ~lanes;
  for_lanes(warp, lanes, [&](Thread& lane) { release(lane); });
}

void Cluster::leave_warp(Thread& thread) {
  Warp& warp = *thread.warp;
  warp.live &= ~thread.lane_bit();
  for_lanes(warp, warp.named, [&](const Thread& lane) {
    if (lane.waiting == Waiting::for_warp) release_named(warp, lane.request);
  });
  if (warp.converging != 0) release_converged(warp);
}

/// The lanes need the same operation and mask, but may be at different places in the code.
void Cluster::release_named(Warp& warp, const WarpRequest& request) {
  const LaneMask lanes = request.mask & warp.live;
  if ((lanes & ~warp.named) != 0) return;
  bool agreed = true;
  for_lanes(warp, lanes, [&](const Thread& lane) {
    agreed &= lane.request.mask == request.mask && lane.request.op == request.op;
  });
  if (!agreed) return;
  warp.named &= ~lanes;
  exchange(warp, lanes);
}

/// Once no lane can move, those that are furthest behind go on, and so catch up with the others.
void Cluster::release_converged(Warp& warp) {
  if ((warp.converging | warp.named | warp.at_barrier) != warp.live) return;
  const Thread* last = &warp.lanes[std::countr_zero(warp.converging)];
  LaneMask lanes = 0;
  for_lanes(warp, warp.converging, [&](const Thread& lane) {
    const auto [own, least] = parting(grid_.kernel, lane, *last);
    if (own < least) {
      last = &lane;
      lanes = 0;
    }
    if (own <= least) lanes |= lane.lane_bit();
  });
  warp.converging &= ~lanes;
  if ((lanes & warp.stepping) == 0) return exchange(warp, lanes);
  warp.stepping &= ~lanes;
  if (ordering_ != nullptr) ordering_->lockstep(warp, lanes);
  for_lanes(warp, lanes, [&](Thread& lane) { release(lane); });
}

void Cluster::exchange(Warp& warp, LaneMask lanes) {
  const WarpOp op = warp.lanes[std::countr_zero(lanes)].request.op;
  const std::uint64_t common = common_result(warp, lanes, op);
  if (ordering_ != nullptr) ordering_->warp_operation(warp, lanes, op);
  const std::uint32_t last_lane = grid_.target.warp_width - 1;
  for_lanes(warp, lanes, [&](Thread& lane) {
    lane.result = op == WarpOp::match ? lanes_with_value(warp, lanes, lane.request.value) : common;
    if (lane.request.lanes == Lanes::matched)
      lane.result = lanes_with_mask(warp, lanes, lane.request.mask);
    if (op == WarpOp::shuffle) {
      const std::uint32_t source = lane.request.source_lane & last_lane;
      const bool takes_part = (lanes >> source & 1) != 0;
      lane.result = takes_part ? warp.lanes[source].request.value : grid_.mode.lane_garbage;
      if (!takes_part && checker_ != nullptr) checker_->shuffle_from_nowhere(lane, source);
    }
    release(lane);
  });
}

}  // namespace kw::emulator

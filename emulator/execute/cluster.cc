#include "emulator/execute/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>
#include <thread>
#include <utility>

#include "emulator/execute/agents.h"
#include "emulator/execute/counter.h"
#include "support/arithmetic.h"

namespace kw::emulator {
namespace {

/// For hooks, the C library and the making of a fault's text.
constexpr std::size_t kHostStackBytes = 48 * 1024;

void set(std::span<std::uint32_t> registers, Register name, std::uint32_t value) {
  registers[static_cast<std::size_t>(name)] = value;
}

void set(std::span<std::uint32_t> registers, Register x, const Dim3& value) {
  std::ranges::copy(std::array{value.x, value.y, value.z}, &registers[static_cast<std::size_t>(x)]);
}

std::string_view obstacle(Waiting waiting) {
  if (waiting == Waiting::for_warp) return "a warp operation";
  if (waiting == Waiting::for_warpgroup) return "a wgmma group that a warp has not committed";
  return waiting == Waiting::for_block ? "the block's barrier" : "the cluster's barrier";
}

/// The lanes in a part of the warp's order.
LaneMask lanes_in(const Warp& warp, ThreadState* const* first, ThreadState* const* end) {
  if (first == end) return 0;
  if (!warp.is_reordered || std::cmp_equal(end - first, warp.order.size()))
    return first_lanes(end - first) << (first - warp.order.data());
  LaneMask lanes = 0;
  for (; first != end; ++first) lanes |= static_cast<const Thread*>(*first)->lane_bit();
  return lanes;
}

/// Where those lanes are in the warp's order.
std::uint64_t places_of(const Warp& warp, LaneMask lanes) {
  if (!warp.is_reordered || lanes == first_lanes(warp.lanes.size())) return lanes;
  std::uint64_t places = 0;
  for (std::size_t place = 0; place < warp.order.size(); ++place) {
    if ((static_cast<const Thread*>(warp.order[place])->lane_bit() & lanes) != 0)
      places |= std::uint64_t{1} << place;
  }
  return places;
}

}  // namespace

Cluster::Cluster(const Grid& grid, Workspace& workspace, Progress& progress, Checker* checker,
                 Interleaving* interleaving)
    : grid_(grid),
      scheduler_(workspace.scheduler),
      progress_(progress),
      interleaving_(interleaving),
      checker_(checker),
      ordering_(checker_ == nullptr ? nullptr : &checker_->ordering()),
      lockstep_(grid.target.dialect == Dialect::hip),
      threads_(grid.shape.cluster.volume() * grid.shape.block.volume()),
      warps_(grid.shape.cluster.volume() *
             ceil_div(grid.shape.block.volume(), grid.target.warp_width)),
      blocks_(grid.shape.cluster.volume()),
      thread_order_(threads_.size()),
      warp_order_(warps_.size()),
      probes_(grid.kernel.probe_count),
      team_{threads_, blocks_},
      memory_(*this, workspace.shared_windows),
      barriers_(*this),
      warp_operations_(*this) {
  scheduler_.prepare(threads_.size(), grid.kernel.stack_bytes + kHostStackBytes,
                     [this](Task& warp) { run_warp(static_cast<Warp&>(warp)); });
  lay_out(workspace);
}

Cluster::~Cluster() = default;

Agents& Cluster::agents() {
  if (!agents_) agents_ = std::make_unique<Agents>(*this);
  return *agents_;
}

/// Sets what is the same for every cluster of the grid.
void Cluster::lay_out(Workspace& workspace) {
  const LaunchShape& shape = grid_.shape;
  const std::size_t size = shape.block.volume();
  const std::size_t width = grid_.target.warp_width;
  const std::size_t warps = warps_.size() / blocks_.size();
  const std::size_t frame_bytes = grid_.kernel.frame_bytes;
  if (workspace.frames.size() < threads_.size() * frame_bytes)
    workspace.frames = Mapping(threads_.size() * frame_bytes);
  const bool backward = interleaving_ != nullptr && interleaving_->pick(2) == 0;
  for (std::size_t rank = 0; rank < blocks_.size(); ++rank) {
    Block& block = blocks_[rank];
    block.threads = std::span(threads_).subspan(rank * size, size);
    block.warps = std::span(warps_).subspan(rank * warps, warps);
    const std::size_t turn = backward ? blocks_.size() - 1 - rank : rank;
    block.order = std::span(warp_order_).subspan(turn * warps, warps);
    block.is_alone = grid_.mode.one_host_thread ? 1 : 0;
    block.local_garbage = grid_.mode.local_garbage;
    block.arguments = grid_.arguments;
    block.probes = probes_.data();
    set(block.registers, Register::block_dim_x, shape.block);
    set(block.registers, Register::grid_dim_x, shape.grid);
    set(block.registers, Register::cluster_count_x, cluster_counts(shape));
    set(block.registers, Register::block_in_cluster_x, coordinates(rank, shape.cluster));
    set(block.registers, Register::cluster_dim_x, shape.cluster);
    set(block.registers, Register::cluster_rank, rank);
    set(block.registers, Register::cluster_blocks, blocks_.size());
    set(block.registers, Register::dynamic_shared_bytes, shape.dynamic_shared_bytes);
    set(block.registers, Register::sm_count, grid_.target.sm_count);
    for (std::size_t number = 0; number < warps; ++number) {
      Warp& warp = *(block.order[number] = &block.warps[number]);
      const std::size_t first = number * width;
      warp.block = &block;
      warp.lanes = block.threads.subspan(first, std::min(width, size - first));
      warp.order = std::span(thread_order_).subspan(rank * size + first, warp.lanes.size());
      for (std::size_t lane = 0; lane < warp.lanes.size(); ++lane) {
        Thread& thread = warp.lanes[lane];
        warp.order[lane] = &thread;
        set(thread.registers, Register::thread_x, coordinates(first + lane, shape.block));
        set(thread.registers, Register::lane, lane);
        set(thread.registers, Register::warp, number);
        thread.frame = workspace.frames.data() + (rank * size + first + lane) * frame_bytes;
        thread.cluster = this;
        thread.team = &team_;
        thread.block = &block;
        thread.warp = &warp;
      }
    }
  }
}

void Cluster::reset() {
  // Any odd number with mixed bits would do.
  constexpr std::uint64_t kKeyFactor = 0xa076'1d64'78bd'642f;
  const std::uint32_t padded = padded_block_size(grid_.shape, grid_.target);
  for (std::size_t rank = 0; rank < blocks_.size(); ++rank) {
    Block& block = blocks_[rank];
    const std::uint64_t number = index_ * blocks_.size() + rank;
    set(block.registers, Register::cluster_x, coordinates(index_, cluster_counts(grid_.shape)));
    set(block.registers, Register::block_x, block_index(grid_.shape, index_, rank));
    set(block.registers, Register::sm, number % std::max(grid_.target.sm_count, 1));
    if (interleaving_ != nullptr) interleaving_->arrange(block);
    std::uint64_t id = block.first_id = number * padded;
    for (Thread& thread : block.threads) {
      thread.id = id++;
      thread.trace_key = id * kKeyFactor;
      static_cast<ThreadRun&>(thread) = {};
    }
  }
  memory_.reset();
  barriers_.reset();
  agents_.reset();
  if (ordering_ != nullptr) ordering_->start(team_);
  has_paused_ = has_waited_ = false;
}

bool Cluster::start(std::uint64_t index) {
  index_ = index;
  reset();
  for (Warp* warp : warp_order_) {
    warp->live = warp->ready = first_lanes(warp->lanes.size());
    scheduler_.add(*warp);
  }
  return resume();
}

bool Cluster::resume() {
  do {
    scheduler_.run();
  } while (agents_ && !paused_ && !stopped_early_ && !fault_ && agents_->mbarriers().time_out());
  if (checker_ != nullptr) checker_->end_turn();
  if (std::exchange(paused_, false)) return false;
  if (stopped_early_) return true;
  if (!fault_ && barriers_.live() != 0) report_deadlock();
  if (fault_) throw KernelFault(*fault_);
  progress_.grid.clusters_ended.fetch_add(1, std::memory_order_relaxed);
  return true;
}

RunSummary Cluster::finish() {
  RunSummary summary = memory_.summary();
  for (const Block& block : blocks_) {
    summary += {.accesses = block.accesses, .trace = block.trace};
    if (counter() != nullptr) counter()->add_float_ops(block);
  }
  return summary;
}

void Cluster::run_warp(Warp& warp) {
  announce_each(warp, std::exchange(warp.unannounced, 0));
  while (warp.ready != 0) {
    const int skipped = std::countr_zero(warp.ready);
    const int count = std::countr_one(warp.ready >> skipped);
    warp.ready &= ~(first_lanes(count) << skipped);
    Turn turn{warp.order.data() + skipped, warp.order.data() + skipped + count};
    turn_ = &turn;
    const std::uint64_t stops = grid_.kernel.entry(warp.block, turn.first, &turn.end);
    turn_ = nullptr;
    if (checker_ != nullptr) checker_->end_turn();
    const LaneMask lanes = lanes_in(warp, turn.first, turn.end);
    if ((stops & stops >> 32) == 0) {
      announce(warp, lanes, static_cast<Stop>(stops));
    } else {
      announce_each(warp, lanes);
    }
  }
}

/// Leaves the thread alone in its turn, before it gives up its fiber.
void Cluster::cut_turn(Thread& thread) {
  Turn* turn = std::exchange(turn_, nullptr);
  if (turn == nullptr || turn->end - turn->first == 1) {
    if (thread.warp->ready != 0) scheduler_.wake_first(*thread.warp);
    return;
  }
  Warp& warp = *thread.warp;
  ThreadState* const* own = std::find(turn->first, turn->end, &thread);
  warp.unannounced |= lanes_in(warp, turn->first, own);
  if (own + 1 != turn->end)
    warp.ready |= first_lanes(turn->end - own - 1) << (own + 1 - warp.order.data());
  *turn = {own, own + 1};
  scheduler_.wake_first(warp);
}

void Cluster::announce_each(Warp& warp, LaneMask lanes) {
  while (lanes != 0) {
    const Stop stop = warp.first_of(lanes).stop;
    const LaneMask alike =
        lanes_where(warp, lanes, [&](const Thread& lane) { return lane.stop == stop; });
    lanes &= ~alike;
    announce(warp, alike, stop);
  }
}

void Cluster::announce(Warp& warp, LaneMask lanes, Stop stop) {
  if (stop == kNoStop) {
    memory_.leave(warp, lanes);
    warp_operations_.leave(warp, lanes);
    if (agents_ && std::cmp_equal(warp.block->live, std::popcount(lanes)))
      agents_->leave(*warp.block);
    barriers_.leave(warp, lanes);
    return;
  }
  switch (static_cast<StopKind>(stop % kStopKinds)) {
    case StopKind::plain_barrier:
      return barriers_.arrive(warp, lanes, {});
    case StopKind::barrier:
      return for_lanes(warp, lanes, [&](const Thread& lane) {
        barriers_.arrive(warp, lane.lane_bit(), lane.barrier);
      });
    case StopKind::warp_operation:
      return warp_operations_.arrive(warp, lanes);
    case StopKind::step:
      return warp_operations_.arrive_at_step(warp, lanes);
  }
}

void Cluster::sleep_while_waiting(Thread& thread) {
  if (thread.waiting == Waiting::no) return;
  thread.asleep = true;
  ++thread.block->accesses;
  cut_turn(thread);
  scheduler_.suspend(thread.task);
}

void Cluster::release(Thread& thread) {
  thread.waiting = Waiting::no;
  if (std::exchange(thread.asleep, false)) scheduler_.wake(thread.task);
}

void Cluster::release(Warp& warp, LaneMask lanes) {
  if (const LaneMask in_hook = lanes & warp.in_hook; in_hook != 0) {
    warp.in_hook &= ~in_hook;
    lanes &= ~in_hook;
    for_lanes(warp, in_hook, [&](Thread& lane) { release(lane); });
  }
  if (lanes == 0) return;
  // The last to come has not waited.
  warp.block->accesses += std::popcount(lanes) - 1;
  warp.ready |= places_of(warp, lanes);
  scheduler_.wake(warp);
}

void Cluster::yield(Thread& thread) {
  cut_turn(thread);
  scheduler_.yield(thread.task);
}

void Cluster::pause(Thread& thread, bool waits) {
  paused_ = has_paused_ = true;
  is_waiting_ = waits;
  has_waited_ |= waits;
  cut_turn(thread);
  scheduler_.pause(thread.task);
}

void Cluster::preempt(Thread& thread) {
  thread.fuel = kFuel;
  note_change();
  spend(thread, kFuel);
  yield(thread);
}

void Cluster::wait_for_change(Thread& thread, bool in_shared_memory, std::uint64_t iterations) {
  if (interleaving_ != nullptr) interleaving_->count_wait();
  // Among several host threads, another may be at work on what it waits for.
  if (grid_.mode.one_host_thread || grid_.kernel.has_global_signals == 0)
    progress_.idle_iterations += iterations;
  spend(thread, iterations);
  if (!lockstep_) warp_operations_.break_step(*thread.warp);
  // Its own block has the first chance to end the wait.
  if (in_shared_memory || ++thread.polling.turns % 2 != 0) {
    yield(thread);
  } else {
    pause(thread, /*waits=*/true);
  }
}

void Cluster::give_way(Thread& thread, AccessKind kind, bool in_shared_memory) {
  const auto to = interleaving_->switch_before(thread, kind, in_shared_memory, has_paused_);
  if (to == Interleaving::Switch::thread) yield(thread);
  if (to == Interleaving::Switch::cluster) pause(thread, /*waits=*/false);
}

void Cluster::spend(Thread& thread, std::uint64_t iterations) {
  if (checker_ != nullptr) checker_->end_turn();
  if (progress_.grid.has_given_up(index_, grid_.kernel)) {
    stopped_early_ = true;
    scheduler_.abandon();
  }
  const std::uint64_t ended = progress_.grid.clusters_ended.load(std::memory_order_relaxed);
  if (std::exchange(progress_.clusters_ended, ended) != ended)
    progress_.iterations = progress_.idle_iterations = 0;
  progress_.iterations += iterations;
  if (progress_.idle_iterations > grid_.iteration_limit / 16) {
    fault(thread, kTimeout, [] {
      return "the kernel does not end: a thread waits for a value in memory that nothing changes, "
             "or for a block that has no room to start";
    });
  }
  if (progress_.iterations > grid_.iteration_limit) {
    fault(thread, kTimeout, [&] {
      return fmt::format("the kernel does not end: a thread is still in a loop after {} iterations",
                         grid_.iteration_limit);
    });
  }
  // It may be polling for a block whose host thread is waiting for this core.
  constexpr std::uint64_t kIterationsPerHostTurn = std::uint64_t{kFuel} << 10;
  if (progress_.iterations % kIterationsPerHostTurn < iterations) std::this_thread::yield();
}

void Cluster::record_fault(const Thread& thread, std::string_view kind,
                           const std::string& problem) {
  fault_ = {std::string(kind),
            fmt::format("{}\nat {}", problem, describe_thread(grid_.kernel, thread))};
}

void Cluster::report_deadlock() {
  // Whatever else waits is mostly held up by this.
  const auto polls = std::ranges::find(threads_, Waiting::for_mbarrier, &Thread::waiting);
  if (polls != threads_.end()) {
    const Mbarriers& mbarriers = agents_->mbarriers();
    record_fault(*polls, kDeadlock,
                 "a thread waits for ever at " + mbarriers.describe_wait(*polls));
    // Producers and consumers wait for each other, and either may have the wrong parity.
    constexpr std::size_t kMostWaits = 4;
    std::set<std::uint32_t> sites = {polls->site};
    for (const Thread& other : threads_) {
      if (other.waiting != Waiting::for_mbarrier || sites.size() == kMostWaits ||
          !sites.insert(other.site).second) {
        continue;
      }
      fault_->message +=
          fmt::format(",\nwhile another waits at {}\nat {}", mbarriers.describe_wait(other),
                      describe_thread(grid_.kernel, other));
    }
    return;
  }
  for (Warp& warp : warps_) {
    for_lanes(warp, warp.named | warp.converging, [](Thread& t) { t.waiting = Waiting::for_warp; });
    for_lanes(warp, warp.at_block_barrier, [](Thread& t) { t.waiting = Waiting::for_block; });
  }
  const auto describe = [&](const Thread& t) { return describe_thread(grid_.kernel, t); };
  const auto exchanges = [](const Thread& t) {
    return (t.warp->named & t.lane_bit()) != 0 && t.request.op != WarpOp::sync;
  };
  if (const auto stuck = std::ranges::find_if(threads_, exchanges); stuck != threads_.end()) {
    const LaneMask mask = stuck->request.mask;
    for (const Thread& lane : stuck->warp->lanes) {
      const bool has_come = lane.waiting == Waiting::for_warp && lane.request.mask == mask &&
                            lane.request.op == stuck->request.op;
      if (lane.has_exited() || has_come || (mask & lane.lane_bit()) == 0) continue;
      return record_fault(
          *stuck, kInvalidShuffle,
          fmt::format("lane {} waits at {}\nat {},\nand never comes to the shuffle or vote whose "
                      "mask {:#x} names it",
                      lane.get(Register::lane), obstacle(lane.waiting), describe(lane), mask));
    }
  }
  const auto stuck =
      std::ranges::find_if(threads_, [](const Thread& t) { return t.waiting != Waiting::no; });
  const auto other = std::find_if(stuck, threads_.end(), [&](const Thread& t) {
    return t.waiting != Waiting::no && (t.waiting != stuck->waiting || t.site != stuck->site);
  });
  std::string problem = fmt::format("a thread waits for ever at {}", obstacle(stuck->waiting));
  if (stuck->waiting == Waiting::for_warp) {
    problem += fmt::format(" with mask {:#x}", stuck->request.mask);
  }
  record_fault(*stuck, kDeadlock, problem);
  if (other == threads_.end()) return;
  fault_->message += fmt::format(",\nwhile another waits at {}\nat {}", obstacle(other->waiting),
                                 describe(*other));
}

}  // namespace kw::emulator

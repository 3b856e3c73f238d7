#include "emulator/execute/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>
#include "emulator/execute/counter.h"

namespace kw::emulator {
namespace {

/// Loop iterations in one turn.
constexpr std::int32_t kFuel = 4096;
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
  return waiting == Waiting::for_block ? "the block's barrier" : "the cluster's barrier";
}

}  // namespace

Cluster::Cluster(const Grid& grid, Workspace& workspace, Progress& progress,
                 Interleaving* interleaving)
    : grid_(grid),
      scheduler_(workspace.scheduler),
      progress_(progress),
      interleaving_(interleaving),
      checker_(grid.mode.checker),
      ordering_(checker_ == nullptr ? nullptr : &checker_->ordering()),
      lockstep_(grid.target.dialect == Dialect::hip),
      windows_bytes_(grid.shape.cluster.volume() * kSharedWindowBytes),
      threads_(grid.shape.cluster.volume() * grid.shape.block.volume()),
      order_(threads_.size()),
      probes_(grid.kernel.probe_count),
      blocks_(grid.shape.cluster.volume()),
      team_{threads_, blocks_} {
  scheduler_.reserve(threads_.size(), grid.kernel.frame_bytes + kHostStackBytes);
  if (workspace.shared_windows.size() < windows_bytes_) {
    workspace.shared_windows = Mapping(windows_bytes_);
  }
  windows_ = workspace.shared_windows.data();
  for (const VariableRecord& array : std::span(grid.kernel.shared, grid.kernel.shared_count)) {
    shared_arrays_.push_back({array.address, array.bytes, array.name, true, true});
  }
  shared_arrays_.push_back(
      {kDynamicSharedOffset, grid.shape.dynamic_shared_bytes, "dynamic shared memory", true, true});
  lay_out();
}

/// Sets what is the same for every cluster of the grid.
void Cluster::lay_out() {
  const LaunchShape& shape = grid_.shape;
  const std::size_t size = shape.block.volume();
  const std::size_t width = grid_.target.warp_width;
  const bool backward = interleaving_ != nullptr && interleaving_->pick(2) == 0;
  warps_.reserve(blocks_.size() * ((size + width - 1) / width));
  for (std::size_t rank = 0; rank < blocks_.size(); ++rank) {
    if (checker_ != nullptr) {
      for (const Region& array : shared_arrays_) {
        shared_shadows_.push_back(checker_->shared_shadow(array.bytes));
      }
    }
    Block& block = blocks_[rank];
    block.threads = std::span(threads_).subspan(rank * size, size);
    const std::size_t turn = backward ? blocks_.size() - 1 - rank : rank;
    block.order = std::span(order_).subspan(turn * size, size);
    set(block.registers, Register::block_dim_x, shape.block);
    set(block.registers, Register::grid_dim_x, shape.grid);
    set(block.registers, Register::cluster_count_x, cluster_counts(shape));
    set(block.registers, Register::block_in_cluster_x, coordinates(rank, shape.cluster));
    set(block.registers, Register::cluster_dim_x, shape.cluster);
    set(block.registers, Register::cluster_rank, rank);
    set(block.registers, Register::cluster_blocks, blocks_.size());
    set(block.registers, Register::dynamic_shared_bytes, shape.dynamic_shared_bytes);
    set(block.registers, Register::sm_count, grid_.target.sm_count);
    for (std::size_t index = 0; index < size; ++index) {
      if (index % width == 0) {
        warps_.push_back({block.threads.subspan(index, std::min(width, size - index))});
      }
      Thread& thread = block.threads[index];
      set(thread.registers, Register::thread_x, coordinates(index, shape.block));
      set(thread.registers, Register::lane, index % width);
      set(thread.registers, Register::warp, index / width);
      thread.block_registers = block.registers.data();
      thread.block_window = windows_ + rank * kSharedWindowBytes;
      thread.cluster_window = windows_;
      block.order[index] = &thread;
      thread.probes = probes_.data();
      thread.cluster = this;
      thread.team = &team_;
      thread.block = &block;
      thread.warp = &warps_.back();
    }
  }
}

void Cluster::reset() {
  const std::uint32_t padded = padded_block_size(grid_.shape, grid_.target);
  for (std::size_t rank = 0; rank < blocks_.size(); ++rank) {
    Block& block = blocks_[rank];
    const std::uint64_t number = index_ * blocks_.size() + rank;
    set(block.registers, Register::cluster_x, coordinates(index_, cluster_counts(grid_.shape)));
    set(block.registers, Register::block_x, block_index(grid_.shape, index_, rank));
    set(block.registers, Register::sm, number % std::max(grid_.target.sm_count, 1));
    block.live = block.threads.size();
    block.any_left = false;
    block.visitor = nullptr;
    if (interleaving_ != nullptr) interleaving_->arrange(block.order, grid_.target.warp_width);
    ThreadId id = number * padded;
    for (Thread& thread : block.threads) {
      thread.id = id++;
      thread.exited = false;
    }
    for (const Region& array : shared_arrays_) {
      fill_pattern(windows_ + rank * kSharedWindowBytes + array.begin, array.bytes,
                   grid_.mode.shared_garbage);
    }
  }
  for (Warp& warp : warps_) warp.live = ~LaneMask{0} >> (64 - warp.lanes.size());
  for (Shadow& shadow : shared_shadows_) shadow.undefine_all();
  if (ordering_ != nullptr) ordering_->start(team_);
  live_ = threads_.size();
  phase_ = 0;
  has_polled_ = has_paused_ = has_waited_ = false;
}

bool Cluster::start(std::uint64_t index) {
  index_ = index;
  reset();
  scheduler_.run(threads_.size(), [this](std::size_t thread) { run_thread(*order_[thread]); });
  return finish_turn();
}

bool Cluster::resume() {
  scheduler_.resume();
  return finish_turn();
}

bool Cluster::finish_turn() {
  if (checker_ != nullptr) checker_->settle();
  if (std::exchange(paused_, false)) return false;
  if (stopped_early_) return true;
  if (!fault_ && live_ != 0) report_deadlock();
  if (fault_) throw KernelFault(*fault_);
  progress_.grid.clusters_ended.fetch_add(1, std::memory_order_relaxed);
  return true;
}

void Cluster::run_thread(Thread& thread) {
  thread.fuel = kFuel;
  thread.site = 0;
  thread.stays_in_step = false;
  thread.cluster_arrivals = 0;
  thread.cluster_waits = 0;
  thread.ticks = 0;
  thread.wants_grid_barrier = false;
  thread.polling = {};
  thread.float_ops = {};
  grid_.kernel.entry(&thread, grid_.arguments);
  if (counter() != nullptr) counter()->thread_ended(thread);
  if (!thread.copies.empty()) {
    ++thread.copy_groups;
    finish_copies(thread, 0);
  }
  thread.exited = true;
  leave_warp(thread);
  leave_barriers(thread);
}

void Cluster::preempt(Thread& thread) {
  thread.fuel = kFuel;
  progress_.idle_iterations = 0;
  spend(thread, kFuel);
  scheduler_.yield(thread.task);
}

void Cluster::poll(Thread& thread, const Region& region, std::uint64_t address, std::uint64_t bytes,
                   Access access) {
  // A few reads of one value, or many of any, make a thread give up its turn.
  constexpr std::uint32_t kPatience = 1024;
  constexpr std::uint32_t kRepeat = kPatience / 8;
  constexpr std::uint64_t kIterationsPerTurn = kPatience / kRepeat;
  has_polled_ = true;
  Polling& polling = thread.polling;
  std::uint64_t value = 0;
  std::memcpy(&value, std::bit_cast<const void*>(address), std::min(bytes, sizeof(value)));
  if (address == polling.address && value == polling.value) {
    polling.effort += kRepeat;
  } else {
    if (address == polling.address) progress_.idle_iterations = 0;
    if (access.kind == AccessKind::read) ++polling.effort;
  }
  polling.address = address;
  polling.value = value;
  if (polling.effort < kPatience) return;

  polling.effort = 0;
  if (interleaving_ != nullptr) interleaving_->count_wait();
  // Among several host threads, another may be at work on what it waits for.
  if (grid_.mode.one_host_thread) progress_.idle_iterations += kIterationsPerTurn;
  spend(thread, kIterationsPerTurn);
  if (!lockstep_) break_step(*thread.warp);
  // Its own block has the first chance to end the wait.
  if (region.is_shared || ++polling.turns % 2 != 0) {
    scheduler_.yield(thread.task);
  } else {
    pause(thread, /*waits=*/true);
  }
}

void Cluster::pause(Thread& thread, bool waits) {
  paused_ = has_paused_ = true;
  is_waiting_ = waits;
  has_waited_ |= waits;
  scheduler_.pause(thread.task);
}

void Cluster::give_way(Thread& thread, const Region& region, Access access) {
  const auto to = interleaving_->switch_before(thread, access.kind, region.is_shared, has_paused_);
  if (to == Interleaving::Switch::thread) scheduler_.yield(thread.task);
  if (to == Interleaving::Switch::cluster) pause(thread, /*waits=*/false);
}

void Cluster::spend(Thread& thread, std::uint64_t iterations) {
  if (progress_.grid.failed) {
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
  fault_ = {std::string(kind), fmt::format("{}\nat {}", problem, describe(thread))};
}

void Cluster::report_deadlock() {
  const auto exchanges = [](const Thread& t) {
    return t.waiting == Waiting::for_warp && t.request.op != WarpOp::sync;
  };
  if (const auto stuck = std::ranges::find_if(threads_, exchanges); stuck != threads_.end()) {
    const LaneMask mask = stuck->request.mask;
    for (const Thread& lane : stuck->warp->lanes) {
      const bool has_come = lane.waiting == Waiting::for_warp && lane.request.mask == mask &&
                            lane.request.op == stuck->request.op;
      if (lane.exited || has_come || (mask & lane.lane_bit()) == 0) continue;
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

#include "emulator/execute/accesses.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "emulator/check/async_checker.h"
#include "emulator/execute/cluster.h"
#include "emulator/execute/counter.h"

namespace kw::emulator {
namespace {

std::string describe_access(AccessMode mode, std::uint64_t bytes, std::span<const Region> regions,
                            std::uint64_t address) {
  constexpr std::array kKinds = {"read", "write", "atomic update"};
  return fmt::format("{} of {} bytes at {}", kKinds.at(static_cast<std::size_t>(mode.kind)), bytes,
                     describe_address(regions, address));
}

void visit(Thread& thread, Block& owner) {
  if (owner.visitor != nullptr && owner.visitor_arrivals >= thread.cluster_arrivals) return;
  owner.visitor = &thread;
  owner.visitor_site = thread.site;
  owner.visitor_arrivals = thread.cluster_arrivals;
}

}  // namespace

ClusterMemory::ClusterMemory(Cluster& cluster, Mapping& windows)
    : cluster_(cluster),
      grid_(cluster.grid()),
      checker_(cluster.checker()),
      is_reordered_(cluster.interleaving() != nullptr),
      windows_bytes_(cluster.team().blocks.size() * kSharedWindowBytes),
      caches_(cluster.team().blocks.size() * grid_.kernel.cache_count) {
  if (windows.size() < windows_bytes_) windows = Mapping(windows_bytes_);
  windows_ = windows.data();
  for (const VariableRecord& array : std::span(grid_.kernel.shared, grid_.kernel.shared_count)) {
    shared_arrays_.push_back({array.address, array.bytes, array.name, true, true});
  }
  shared_arrays_.push_back({grid_.kernel.dynamic_shared_offset, grid_.shape.dynamic_shared_bytes,
                            "dynamic shared memory", true, true});
  for (std::size_t rank = 0; Block & block : cluster.team().blocks) {
    block.cluster_window = windows_;
    block.block_window = windows_ + rank * kSharedWindowBytes;
    block.caches = caches_.data() + rank++ * grid_.kernel.cache_count;
    if (checker_ == nullptr) continue;
    for (const Region& array : shared_arrays_) {
      shared_shadows_.push_back(checker_->shared_shadow(array.bytes));
    }
  }
}

void ClusterMemory::reset() {
  for (const Block& block : cluster_.team().blocks) {
    for (const Region& array : shared_arrays_) {
      fill_pattern(block.block_window + array.begin, array.bytes, grid_.mode.shared_garbage);
    }
  }
  for (Shadow& shadow : shared_shadows_) shadow.undefine_all();
  has_polled_ = false;
}

void ClusterMemory::check_access(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                                 AccessMode mode) {
  ++thread.block->accesses;
  const Region* region = locate(thread, address, bytes, mode);
  if (region != nullptr && region->writable) {
    Cluster::trace(thread, region->is_shared ? window_offset(address) : address);
    watch(thread, *region, address, bytes, mode);
  }
  if (Counter* counter = cluster_.counter()) counter->access(thread, address, bytes, mode.kind);
}

void ClusterMemory::check_and_cache(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                                    AccessMode mode, AccessCache& cache) {
  const Region* region = locate(thread, address, bytes, mode);
  const bool writable = region != nullptr && region->writable;
  if (writable) watch(thread, *region, address, bytes, mode);
  if (Counter* counter = cluster_.counter()) counter->access(thread, address, bytes, mode.kind);

  // Only now, since other threads may have run meanwhile.
  cache.unwatched = cache.watched = 0;
  cache.trace_factor = writable ? Cluster::trace_factor(thread.site) : 0;
  cache.trace_bias = writable && region->is_shared ? window_offset(0) : 0;
  if (region == nullptr || !may_cache(thread, *region, address, mode)) return;
  cache.region = region;
  cache.region_begin = region->begin;
  if (region->is_shared)
    cache.region_begin += std::bit_cast<std::uint64_t>(thread.block->block_window);
  cache.first = address - ((address - cache.region_begin) & -std::uint64_t{mode.alignment});
  const std::uint64_t last = cache.region_begin + region->bytes - bytes;
  const std::uint64_t count = ((last - cache.first) >> std::countr_zero(mode.alignment)) + 1;
  cache.shadow =
      writable && is_checked(*region) ? &place_of(*region, address, bytes).shadow : nullptr;
  (cache.shadow != nullptr || (writable && gives_way(mode)) ? cache.watched : cache.unwatched) =
      count;
}

void ClusterMemory::give_way_and_check(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                                       AccessMode mode, AccessCache& cache) {
  const AccessCache own = cache;
  cluster_.give_way(thread, mode.kind, own.region->is_shared);
  // Another thread may have taken the cache to another region meanwhile.
  if (cache.trace_bias != own.trace_bias || cache.trace_factor != own.trace_factor)
    cache = {.trace_bias = own.trace_bias, .trace_factor = own.trace_factor};
  if (own.shadow == nullptr) return;
  checker_->access(thread, {*own.region, *own.shadow, address, address - own.region_begin, bytes},
                   mode);
}

/// Whether other such accesses to the region need nothing but their bounds, their turn and the race
/// checker.
bool ClusterMemory::may_cache(const Thread& thread, const Region& region, std::uint64_t address,
                              AccessMode mode) const {
  if (cluster_.counter() != nullptr) return false;
  if (!region.writable) return true;
  if (region.is_shared && memory_at(thread, address) != Memory::shared) return false;
  return !has_written_volatile_ && !needs_step(region, mode) && !mode.has(kObserves);
}

const Region* ClusterMemory::locate(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                                    AccessMode mode) {
  if ((address & (mode.alignment - 1)) != 0) check_alignment(thread, address, bytes, mode);
  const std::uint64_t offset = window_offset(address);
  return offset < windows_bytes_ ? find_shared(thread, offset, bytes, mode)
                                 : find_global(thread, address, bytes, mode);
}

void ClusterMemory::check_alignment(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                                    AccessMode mode) {
  const std::uint64_t offset = window_offset(address);
  // Locals are registers on a GPU.
  if (address - thread.locals < thread.locals_bytes) return;
  cluster_.fault(thread, kMisaligned, [=, this] {
    return fmt::format(
        "{} needs an alignment of {}",
        offset < windows_bytes_
            ? describe_access(mode, bytes, shared_arrays_, offset % kSharedWindowBytes)
            : describe_access(mode, bytes, grid_.regions, address),
        mode.alignment);
  });
}

const Region* ClusterMemory::find_global(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                                         AccessMode mode) {
  if (mode.space >= Space::shared) {
    cluster_.fault(thread, kOutOfBounds,
                   [] { return "a shared-memory instruction has a wild address"; });
  }
  const Region* region = find_region(grid_.regions, address, bytes);
  if (region == nullptr) {
    const Region locals{thread.locals, thread.locals_bytes, "the thread's local arrays"};
    if (bytes == 0) return nullptr;
    if (mode.space == Space::generic && locals.contains(address, bytes)) {
      if (mode.kind != AccessKind::write && grid_.kernel.has_escaping_locals != 0 &&
          std::memchr(std::bit_cast<const void*>(address), kLocalGarbage, bytes) != nullptr) {
        use_unset_local(thread);
      }
      return nullptr;
    }
    Observer* observer = cluster_.checker() == nullptr ? nullptr : cluster_.checker()->observer();
    if (observer != nullptr && observer->stray(thread, address, bytes, mode)) return nullptr;
    cluster_.fault(thread, kOutOfBounds, [=, this] {
      std::vector<Region> regions = grid_.regions;
      if (locals.bytes != 0) regions.push_back(locals);
      return describe_access(mode, bytes, regions, address);
    });
  }
  if (!region->writable && mode.kind != AccessKind::read && bytes != 0) {
    const bool is_input = region->element_bytes != 0;
    cluster_.fault(thread, is_input ? kInputChanged : kOtherFault, [=, this] {
      return (is_input ? "" : "write to a constant: ") +
             describe_access(mode, bytes, grid_.regions, address);
    });
  }
  return region;
}

const Region* ClusterMemory::find_shared(Thread& thread, std::uint64_t offset, std::uint64_t bytes,
                                         AccessMode mode) {
  const auto complain = [=, this, &thread](std::string_view kind, const char* problem) {
    cluster_.fault(thread, kind, [=, this] {
      return problem + describe_access(mode, bytes, shared_arrays_, offset % kSharedWindowBytes);
    });
  };
  if (mode.space == Space::global) {
    complain(kOtherFault, "a global-memory instruction has a shared address: ");
  }
  if (bytes == 0) return nullptr;
  const Region* array = find_region(shared_arrays_, offset % kSharedWindowBytes, bytes);
  if (array == nullptr) complain(kOutOfBounds, "");
  Block& owner = cluster_.team().blocks[offset / kSharedWindowBytes];
  if (&owner == thread.block) return array;
  if (mode.space == Space::shared) {
    complain(kOtherFault, "another block's memory needs .shared::cluster: ");
  }
  if (owner.live == 0) complain(kRace, "access to the shared memory of a block that has exited: ");
  if (cluster_.barriers().phase() == 0) {
    complain(kRace, "no cluster barrier shows that the other block has started: ");
  }
  visit(thread, owner);
  return array;
}

/// Code written for lanes in lockstep marks its accesses as volatile, unless it is for AMD's GPUs.
/// A bare allocation is mostly an input, where waiting for each other would only cost time.
bool ClusterMemory::needs_step(const Region& region, AccessMode mode) const {
  return mode.has(kVolatile) ||
         (cluster_.is_lockstep() && region.name != nullptr && !mode.has(kInStep));
}

void ClusterMemory::watch(Thread& thread, const Region& region, std::uint64_t address,
                          std::uint64_t bytes, AccessMode mode) {
  if (mode.has(kSignals)) {
    (region.is_shared ? summary_.shared_signals : summary_.signals) = true;
    if (gives_way(mode)) cluster_.give_way(thread, mode.kind, region.is_shared);
  }
  if (mode.has(kObserves)) poll(thread, region, address, bytes, mode);
  const bool writes_volatile = mode.has(kVolatile) && mode.kind == AccessKind::write;
  if (writes_volatile && !std::exchange(has_written_volatile_, true)) {
    for (AccessCache& cache : caches_) cache.unwatched = cache.watched = 0;
  }
  if ((std::exchange(thread.stays_in_step, writes_volatile) && !mode.has(kInStep)) ||
      needs_step(region, mode)) {
    cluster_.warps().keep_step(thread);
  }
  if (is_checked(region)) checker_->access(thread, place_of(region, address, bytes), mode);
}

void ClusterMemory::poll(Thread& thread, const Region& region, std::uint64_t address,
                         std::uint64_t bytes, AccessMode mode) {
  // A few reads of one value, or many of any, make a thread give up its turn.
  constexpr std::uint32_t kPatience = 1024;
  constexpr std::uint32_t kRepeat = kPatience / 8;
  has_polled_ = true;
  Polling& polling = thread.polling;
  std::uint64_t value = 0;
  std::memcpy(&value, std::bit_cast<const void*>(address), std::min(bytes, sizeof(value)));
  if (address == polling.address && value == polling.value) {
    polling.effort += kRepeat;
  } else {
    if (address == polling.address) cluster_.note_change();
    if (mode.kind == AccessKind::read) ++polling.effort;
  }
  polling.address = address;
  polling.value = value;
  if (polling.effort < kPatience) return;
  polling.effort = 0;
  cluster_.wait_for_change(thread, region.is_shared, kPatience / kRepeat);
}

Place ClusterMemory::place_of(const Region& region, std::uint64_t address, std::uint64_t bytes) {
  if (!region.is_shared) return {region, *region.shadow, address, address - region.begin, bytes};
  const std::uint64_t offset = window_offset(address);
  const std::size_t index =
      offset / kSharedWindowBytes * shared_arrays_.size() + (&region - shared_arrays_.data());
  return {region, shared_shadows_[index], address, offset % kSharedWindowBytes - region.begin,
          bytes};
}

void ClusterMemory::check_agent(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                                AccessMode mode, const Agent& agent) {
  ++thread.block->accesses;
  const Region* region = locate(thread, address, bytes, mode);
  if (region == nullptr || !region->writable) return;
  Cluster::trace(thread, region->is_shared ? window_offset(address) : address);
  summary_.signals |= mode.kind == AccessKind::update && !region->is_shared;
  if (is_checked(*region)) {
    checker_->async().access(thread, place_of(*region, address, bytes), mode.kind, agent);
  }
}

void ClusterMemory::use_unset_local(const Thread& thread) {
  summary_.uses_unset_locals = true;
  if (checker_ != nullptr) checker_->use_unset_local(thread);
}

std::string ClusterMemory::describe_shared(std::uint64_t address) const {
  return describe_address(shared_arrays_, window_offset(address) % kSharedWindowBytes);
}

Memory ClusterMemory::memory_at(const Thread& thread, std::uint64_t address) const {
  const auto is_within = [&](const std::byte* start, std::uint64_t bytes) {
    return address - reinterpret_cast<std::uint64_t>(start) < bytes;
  };
  if (is_within(thread.block->block_window, kSharedWindowBytes)) return Memory::shared;
  if (is_within(windows_, windows_bytes_)) return Memory::remote_shared;
  if (address - thread.locals < thread.locals_bytes) return Memory::local;
  const Region* region = find_region(grid_.regions, address, 1);
  const bool is_constant = region != nullptr && !region->writable && region->element_bytes == 0;
  return is_constant ? Memory::constant : Memory::global;
}

std::uint64_t ClusterMemory::map_shared(Thread& thread, std::uint64_t address, std::uint32_t rank) {
  const auto first = reinterpret_cast<std::uint64_t>(windows_);
  if (address - first >= windows_bytes_) {
    cluster_.fault(thread, [] { return "mapa was given an address outside shared memory"; });
  }
  if (rank >= cluster_.team().blocks.size()) {
    cluster_.fault(thread, [=, this] {
      return fmt::format("mapa names rank {} in a cluster of {} blocks", rank,
                         cluster_.team().blocks.size());
    });
  }
  return first + rank * kSharedWindowBytes + (address - first) % kSharedWindowBytes;
}

void ClusterMemory::start_copy(Thread& thread, const AsyncCopy& copy) {
  if (copy.source_bytes > copy.bytes || copy.bytes > 16 || copy.bytes < 4 ||
      !std::has_single_bit(copy.bytes)) {
    cluster_.fault(thread, [&] {
      return fmt::format("cp.async cannot copy {} bytes into {}", copy.source_bytes, copy.bytes);
    });
  }
  const auto alignment = static_cast<std::uint8_t>(copy.bytes);
  const auto to = reinterpret_cast<std::uint64_t>(copy.to);
  const Region& array =
      *locate(thread, to, copy.bytes, AccessMode{AccessKind::write, Space::shared, alignment});
  Cluster::trace(thread, window_offset(to));
  if (copy.source_bytes != 0) {
    check_access(thread, reinterpret_cast<std::uint64_t>(copy.from), copy.source_bytes,
                 AccessMode{AccessKind::read, Space::global, alignment, kCopies});
  }
  if (checker_ != nullptr) checker_->start_copy(thread, place_of(array, to, copy.bytes));
  // Until the wait, the destination holds neither the old bytes nor the new.
  fill_pattern(copy.to, copy.bytes);
  thread.copies.push_back(copy);
  has_copied_ = true;
  if (Counter* counter = cluster_.counter())
    counter->access(thread, to, copy.bytes, AccessKind::write);
}

void ClusterMemory::leave(Warp& warp, LaneMask lanes) {
  if (!has_copied_) return;
  for_lanes(warp, lanes, [&](Thread& lane) {
    if (lane.copies.empty()) return;
    ++lane.copy_groups;
    finish_copies(lane, 0);
  });
}

void ClusterMemory::finish_copies(Thread& thread, std::uint64_t groups_left) {
  Cluster::trace(thread, 0);
  const auto is_due = [&](const AsyncCopy& copy) {
    return copy.group + groups_left < thread.copy_groups;
  };
  const auto due = std::ranges::partition_point(thread.copies, is_due) - thread.copies.begin();
  land_copies(thread, thread.copies_landed + due);
}

void ClusterMemory::land_copies(Thread& thread, std::uint64_t count) {
  auto copy = thread.copies.begin();
  for (; thread.copies_landed < count; ++thread.copies_landed, ++copy) {
    if (checker_ != nullptr) {
      const Region* array =
          find_region(shared_arrays_, (copy->to - windows_) % kSharedWindowBytes, copy->bytes);
      const auto to = reinterpret_cast<std::uint64_t>(copy->to);
      checker_->finish_copy(thread, place_of(*array, to, copy->bytes), copy->site);
    }
    std::copy_n(copy->from, copy->source_bytes, copy->to);
    std::fill(copy->to + copy->source_bytes, copy->to + copy->bytes, std::byte{0});
  }
  thread.copies.erase(thread.copies.begin(), copy);
}

}  // namespace kw::emulator

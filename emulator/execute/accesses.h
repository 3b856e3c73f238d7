#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "emulator/check/checker.h"
#include "emulator/execute/grid.h"
#include "emulator/state/thread.h"

namespace kw::emulator {

struct Agent;

/// Memory as a cluster's threads see it. Every load, store and atomic is checked for alignment and
/// bounds before it is made. An access to writable memory also goes into the run's trace, and to
/// the race checker if there is one.
///
/// An access in the text mostly stays within one region. So its first check fills an AccessCache,
/// and translated code then calls only if the address is elsewhere, or the checker must see it.
class ClusterMemory {
 public:
  /// `windows` is grown to hold the shared memory of all blocks.
  ClusterMemory(Cluster& cluster, Mapping& windows);

  /// For the next cluster.
  void reset();
  /// Only its flags are filled in.
  const RunSummary& summary() const { return summary_; }
  bool has_polled() const { return has_polled_; }
  void note_polling() { has_polled_ = true; }

  void check_access(Thread& thread, std::uint64_t address, std::uint64_t bytes, AccessMode mode);
  /// The same, but translated code does the counting and the tracing.
  void check_cached(Thread& thread, std::uint64_t address, std::uint64_t bytes, AccessMode mode,
                    AccessCache& cache) {
    if (std::rotr(address - cache.first, std::countr_zero(mode.alignment)) >= cache.watched)
      return check_and_cache(thread, address, bytes, mode, cache);
    if (gives_way(mode)) return give_way_and_check(thread, address, bytes, mode, cache);
    checker_->access(
        thread, {*cache.region, *cache.shadow, address, address - cache.region_begin, bytes}, mode);
  }

  /// The same for an access by `agent`, which the thread starts.
  void check_agent(Thread& thread, std::uint64_t address, std::uint64_t bytes, AccessMode mode,
                   const Agent& agent);

  void use_unset_local(const Thread& thread);

  std::string describe_shared(std::uint64_t address) const;
  Memory memory_at(const Thread& thread, std::uint64_t address) const;
  /// The same place in the shared memory of the block with that rank.
  std::uint64_t map_shared(Thread& thread, std::uint64_t address, std::uint32_t rank);
  /// The bytes arrive only when they are waited for, the latest that the hardware allows.
  void start_copy(Thread& thread, const AsyncCopy& copy);
  void finish_copies(Thread& thread, std::uint64_t groups_left);
  /// Until `count` of all that the thread has ever started have landed.
  void land_copies(Thread& thread, std::uint64_t count);
  /// The lanes are about to exit.
  void leave(Warp& warp, LaneMask lanes);

  /// Each faults unless the access is allowed. Null is a local array, or no bytes.
  const Region* locate(Thread& thread, std::uint64_t address, std::uint64_t bytes, AccessMode mode);
  const Region* find_shared(Thread& thread, std::uint64_t offset, std::uint64_t bytes,
                            AccessMode mode);
  const Region* find_global(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                            AccessMode mode);
  Place place_of(const Region& region, std::uint64_t address, std::uint64_t bytes);
  /// Lets others run if the thread keeps reading one value.
  void poll(Thread& thread, const Region& region, std::uint64_t address, std::uint64_t bytes,
            AccessMode mode);

 private:
  /// From the start of the first block's window.
  std::uint64_t window_offset(std::uint64_t address) const {
    return address - reinterpret_cast<std::uint64_t>(windows_);
  }
  void check_and_cache(Thread& thread, std::uint64_t address, std::uint64_t bytes, AccessMode mode,
                       AccessCache& cache);
  bool gives_way(AccessMode mode) const { return is_reordered_ && mode.has(kAtomic | kVolatile); }
  void give_way_and_check(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                          AccessMode mode, AccessCache& cache);
  void check_alignment(Thread& thread, std::uint64_t address, std::uint64_t bytes, AccessMode mode);
  void watch(Thread& thread, const Region& region, std::uint64_t address, std::uint64_t bytes,
             AccessMode mode);
  bool is_checked(const Region& region) const {
    return checker_ != nullptr && (region.is_shared || region.shadow != nullptr);
  }
  bool needs_step(const Region& region, AccessMode mode) const;
  bool may_cache(const Thread& thread, const Region& region, std::uint64_t address,
                 AccessMode mode) const;

  Cluster& cluster_;
  const Grid& grid_;
  Checker* checker_;
  bool is_reordered_;
  std::byte* windows_ = nullptr;
  std::uint64_t windows_bytes_;
  /// By offset in a block's window.
  std::vector<Region> shared_arrays_;
  /// For each block, one for each array.
  std::vector<Shadow> shared_shadows_;
  /// For each block, one for each access that has one.
  std::vector<AccessCache> caches_;
  RunSummary summary_;
  bool has_polled_ = false;
  bool has_copied_ = false;
  /// After that, any access to writable memory may have to keep in step, so none is cached.
  bool has_written_volatile_ = false;
};

}  // namespace kw::emulator

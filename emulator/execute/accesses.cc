// Every load, store and atomic of a kernel passes through here before it is made. Alignment and
// bounds are checked on each run. An access to writable memory also goes into the run's trace, and
// to the race checker if there is one.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "emulator/execute/cluster.h"

namespace kw::emulator {
namespace {

std::string describe_access(Access access, std::uint64_t bytes, std::span<const Region> regions,
                            std::uint64_t address) {
  constexpr std::array kKinds = {"read", "write", "atomic update"};
  return fmt::format("{} of {} bytes at {}", kKinds.at(static_cast<std::size_t>(access.kind)),
                     bytes, describe_address(regions, address));
}

}  // namespace

void Cluster::check_access(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                           Access access) {
  ++activity_.accesses;
  if ((address & (access.alignment - 1)) != 0) check_alignment(thread, address, bytes, access);
  const std::uint64_t offset = address - reinterpret_cast<std::uint64_t>(windows_);
  const Region* region = offset < windows_bytes_ ? find_shared(thread, offset, bytes, access)
                                                 : find_global(thread, address, bytes, access);
  if (region != nullptr && region->writable)
    access_writable(thread, *region, address, bytes, access);
}

void Cluster::check_alignment(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                              Access access) {
  const std::uint64_t offset = address - reinterpret_cast<std::uint64_t>(windows_);
  // Locals are registers on a GPU.
  if (address - thread.locals < thread.locals_bytes) return;
  fault(thread, kMisaligned, [=, this] {
    return fmt::format(
        "{} needs an alignment of {}",
        offset < windows_bytes_
            ? describe_access(access, bytes, shared_arrays_, offset % kSharedWindowBytes)
            : describe_access(access, bytes, grid_.regions, address),
        access.alignment);
  });
}

inline const Region* Cluster::find_global(Thread& thread, std::uint64_t address,
                                          std::uint64_t bytes, Access access) {
  if (access.space >= Space::shared) {
    fault(thread, kOutOfBounds, [] { return "a shared-memory instruction has a wild address"; });
  }
  const Region* region = find_region(grid_.regions, address, bytes);
  if (region == nullptr) {
    const Region locals{thread.locals, thread.locals_bytes, "the thread's local arrays"};
    if (bytes == 0 || (access.space == Space::generic && locals.contains(address, bytes)))
      return nullptr;
    fault(thread, kOutOfBounds, [=, this] {
      std::vector<Region> regions = grid_.regions;
      if (locals.bytes != 0) regions.push_back(locals);
      return describe_access(access, bytes, regions, address);
    });
  }
  if (!region->writable && access.kind != AccessKind::read && bytes != 0) {
    const bool is_input = region->element_bytes != 0;
    fault(thread, is_input ? kInputChanged : kOtherFault, [=, this] {
      return (is_input ? "" : "write to a constant: ") +
             describe_access(access, bytes, grid_.regions, address);
    });
  }
  return region;
}

const Region* Cluster::find_shared(Thread& thread, std::uint64_t offset, std::uint64_t bytes,
                                   Access access) {
  const auto complain = [=, this, &thread](std::string_view kind, const char* problem) {
    fault(thread, kind, [=, this] {
      return problem + describe_access(access, bytes, shared_arrays_, offset % kSharedWindowBytes);
    });
  };
  if (access.space == Space::global) {
    complain(kOtherFault, "a global-memory instruction has a shared address: ");
  }
  if (bytes == 0) return nullptr;
  const Region* array = find_region(shared_arrays_, offset % kSharedWindowBytes, bytes);
  if (array == nullptr) complain(kOutOfBounds, "");
  Block& owner = blocks_[offset / kSharedWindowBytes];
  if (&owner == thread.block) return array;
  if (access.space == Space::shared) {
    complain(kOtherFault, "another block's memory needs .shared::cluster: ");
  }
  if (owner.live == 0) complain(kRace, "access to the shared memory of a block that has exited: ");
  if (phase_ == 0) {
    complain(kRace, "no cluster barrier shows that the other block has started: ");
  }
  visit(thread, owner);
  return array;
}

void Cluster::visit(Thread& thread, Block& owner) {
  if (owner.visitor != nullptr && owner.visitor_arrivals >= thread.cluster_arrivals) return;
  owner.visitor = &thread;
  owner.visitor_site = thread.site;
  owner.visitor_arrivals = thread.cluster_arrivals;
}

void Cluster::access_writable(Thread& thread, const Region& region, std::uint64_t address,
                              std::uint64_t bytes, Access access) {
  trace(thread, region.is_shared ? address - reinterpret_cast<std::uint64_t>(windows_) : address);
  if (access.has(kSignals)) {
    (region.is_shared ? activity_.shared_signals : activity_.signals) = true;
    if (interleaving_ != nullptr && access.has(kAtomic | kVolatile))
      give_way(thread, region, access);
  }
  if (access.has(kObserves)) poll(thread, region, address, bytes, access);
  // Code written for lanes in lockstep marks its accesses as volatile, unless it is for AMD's GPUs.
  // A bare allocation is mostly an input, where waiting for each other would only cost time.
  const bool in_step = access.has(kVolatile);
  if (std::exchange(thread.stays_in_step, in_step && access.kind == AccessKind::write) || in_step ||
      (lockstep_ && region.name != nullptr)) {
    keep_step(thread);
  }
  if (checker_ != nullptr && (region.is_shared || region.shadow != nullptr)) {
    checker_->access(thread, place_of(region, address, bytes), access);
  }
}

Place Cluster::place_of(const Region& region, std::uint64_t address, std::uint64_t bytes) {
  if (!region.is_shared) return {region, *region.shadow, address, address - region.begin, bytes};
  const std::uint64_t offset = address - reinterpret_cast<std::uint64_t>(windows_);
  const std::size_t index =
      offset / kSharedWindowBytes * shared_arrays_.size() + (&region - shared_arrays_.data());
  return {region, shared_shadows_[index], address, offset % kSharedWindowBytes - region.begin,
          bytes};
}

Memory Cluster::memory_at(const Thread& thread, std::uint64_t address) const {
  const auto is_within = [&](const std::byte* start, std::uint64_t bytes) {
    return address - reinterpret_cast<std::uint64_t>(start) < bytes;
  };
  if (is_within(thread.block_window, kSharedWindowBytes)) return Memory::shared;
  if (is_within(windows_, windows_bytes_)) return Memory::remote_shared;
  if (address - thread.locals < thread.locals_bytes) return Memory::local;
  const Region* region = find_region(grid_.regions, address, 1);
  const bool is_constant = region != nullptr && !region->writable && region->element_bytes == 0;
  return is_constant ? Memory::constant : Memory::global;
}

std::uint64_t Cluster::map_shared(Thread& thread, std::uint64_t address, std::uint32_t rank) {
  const auto first = reinterpret_cast<std::uint64_t>(windows_);
  if (address - first >= windows_bytes_) {
    fault(thread, [] { return "mapa was given an address outside shared memory"; });
  }
  if (rank >= blocks_.size()) {
    fault(thread, [=, this] {
      return fmt::format("mapa names rank {} in a cluster of {} blocks", rank, blocks_.size());
    });
  }
  return first + rank * kSharedWindowBytes + (address - first) % kSharedWindowBytes;
}

void Cluster::start_copy(Thread& thread, const AsyncCopy& copy) {
  if (copy.source_bytes > copy.bytes || copy.bytes > 16 || copy.bytes < 4 ||
      !std::has_single_bit(copy.bytes)) {
    fault(thread, [&] {
      return fmt::format("cp.async cannot copy {} bytes into {}", copy.source_bytes, copy.bytes);
    });
  }
  const auto alignment = static_cast<std::uint8_t>(copy.bytes);
  const auto to = reinterpret_cast<std::uint64_t>(copy.to);
  const std::uint64_t offset = to - reinterpret_cast<std::uint64_t>(windows_);
  const Access write{AccessKind::write, Space::shared, alignment};
  if (to % alignment != 0) check_alignment(thread, to, copy.bytes, write);
  const Region& array = *(offset < windows_bytes_ ? find_shared(thread, offset, copy.bytes, write)
                                                  : find_global(thread, to, copy.bytes, write));
  trace(thread, offset);
  if (copy.source_bytes != 0) {
    check_access(thread, reinterpret_cast<std::uint64_t>(copy.from), copy.source_bytes,
                 Access{AccessKind::read, Space::global, alignment, kCopies});
  }
  if (checker_ != nullptr) checker_->start_copy(thread, place_of(array, to, copy.bytes));
  // Until the wait, the destination holds neither the old bytes nor the new.
  fill_pattern(copy.to, copy.bytes);
  thread.copies.push_back(copy);
}

void Cluster::finish_copies(Thread& thread, std::uint64_t groups_left) {
  trace(thread, 0);
  auto copy = thread.copies.begin();
  for (; copy != thread.copies.end() && copy->group + groups_left < thread.copy_groups; ++copy) {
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

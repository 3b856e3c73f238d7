#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "emulator/libraries/machine/allocation.h"
#include "emulator/libraries/machine/journal.h"

namespace kw::libraries {

using AllocationPtr = std::shared_ptr<Allocation>;

/// The allocations of all devices. Each has a wide gap on either side, and the last that were freed
/// keep their addresses, so that a wrong pointer says which allocation it came from.
class Memory {
 public:
  explicit Memory(Journal& journal) : journal_(journal) {}

  AllocationPtr allocate(MemoryKind kind, std::uint64_t bytes, int device, const void* owner);
  /// It starts as zeros, and is no leak.
  AllocationPtr allocate_variable(MemoryKind kind, std::uint64_t bytes, int device,
                                  const void* owner, std::string name);
  AllocationPtr adopt(void* data, std::uint64_t bytes, int device, const void* owner);
  AllocationPtr borrow(std::span<std::byte> buffer);
  void release(const AllocationPtr& allocation);
  /// Brings back one that a graph allocates on each launch, with nothing written.
  void revive(const AllocationPtr& allocation);
  /// Warns of what the program has not freed. Null is every owner.
  void report_leaks(const void* owner);
  void release_all(const void* owner);

  /// The allocation, live or freed, that holds the address or has it in a gap. Null if none does.
  AllocationPtr near(const void* address) const;
  /// The live allocation that holds it, or null.
  AllocationPtr at(const void* address) const;
  /// By address, with those that have been freed.
  const std::map<std::uint64_t, AllocationPtr>& all() const { return allocations_; }
  std::uint64_t allocated_bytes() const { return allocated_bytes_; }

  /// The same pointer for equal values, for as long as the process lasts.
  const Origin* intern(Origin origin) { return &*origins_.insert(std::move(origin)).first; }
  const Origin* this_call();
  std::string describe(const Origin& origin) {
    return origin.text + journal_.describe(origin.stack);
  }
  /// Adds a line for each buffer that the message names: where it was allocated, and freed.
  std::string with_origins(std::string message);
  /// Reports an access that is not within a live allocation. `what` is such as "read of 4 bytes".
  void report_stray(const Allocation& allocation, std::uint64_t address, const std::string& what,
                    const std::string& where);

 private:
  AllocationPtr add(MemoryKind kind, std::uint64_t bytes, int device, const void* owner);

  Journal& journal_;
  std::map<std::uint64_t, AllocationPtr> allocations_;
  std::map<std::string, const Allocation*> named_;
  std::deque<AllocationPtr> quarantine_;
  std::set<Origin> origins_;
  std::uint64_t allocated_bytes_ = 0;
  std::uint64_t count_ = 0;
};

}  // namespace kw::libraries

#pragma once

#include <csignal>
#include <mutex>
#include <set>
#include <span>
#include <vector>

#include "emulator/libraries/machine/conflicts.h"

namespace kw::libraries {

/// Sees the host's own loads and stores, by page protection. Between calls, device memory is
/// closed, and so is each page of pinned or managed memory that work in flight has used. A fault on
/// such a page is judged and then opens it, so the program goes on; if it was no race, only for
/// that one instruction, by the processor's single step. Within a call a fault only opens, and the
/// cost of a call follows the memory that it uses.
class Guard {
 public:
  Guard(std::recursive_mutex& mutex, Journal& journal, Memory& memory, Timeline& timeline,
        Conflicts& conflicts);

  /// Around each call, with the mutex held. They nest.
  void enter();
  void leave();
  /// The allocation has new marks.
  void watch(const AllocationPtr& allocation);

  /// All of it, until the call ends.
  void open(const AllocationPtr& allocation);

  /// The program is about to give the system that range. It is judged, and open until the next
  /// call.
  void admit_system_call(const void* start, std::uint64_t bytes, bool writes);

 private:
  static void on_signal(int number, siginfo_t* info, void* context);
  static void on_step(int number, siginfo_t* info, void* context);
  /// Returns false if the address is none of ours.
  bool on_fault(std::byte* address, void* context);
  void close_after_step(const AllocationPtr& allocation, std::uint64_t page, void* context);
  /// That which the page needs for the work in flight.
  int protection_of(const Allocation& allocation, std::uint64_t page) const;
  void open_chunk(Allocation& allocation, std::byte* address);
  void protect(std::span<std::byte> range, int protection);
  void protect_marked(Allocation& allocation);

  std::recursive_mutex& mutex_;
  Journal& journal_;
  Memory& memory_;
  Timeline& timeline_;
  Conflicts& conflicts_;
  int depth_ = 0;
  bool was_blocked_ = false;
  struct sigaction programs_ = {};
  /// Of device or freed memory.
  std::vector<std::pair<AllocationPtr, std::span<std::byte>>> opened_;
  /// What the host can reach and has marks, and of those, what needs its protection set anew.
  std::set<AllocationPtr> watched_;
  std::set<AllocationPtr> stale_;
  std::uint64_t waits_ = 0;
  /// The pages that are open for one instruction, and the steps since the last call.
  std::vector<std::pair<AllocationPtr, std::uint64_t>> stepping_;
  int steps_ = 0;
  struct sigaction programs_trap_ = {};
};

}  // namespace kw::libraries

#include <fmt/core.h>

#include <utility>

#include "emulator/execute/agents.h"
#include "emulator/execute/cluster.h"

namespace kw::emulator {
namespace {

/// Of arrivals and of bytes.
constexpr std::int64_t kLargestCount = (1 << 20) - 1;

}  // namespace

std::string Mbarriers::name(const Barrier& barrier) const {
  return "the mbarrier at " + agents_.cluster().memory().describe_shared(barrier.address);
}

/// To the checker, `init` and `inval` write the barrier, and all else reads it.
void Mbarriers::access(Thread& thread, std::uint64_t address, AccessKind kind, Traits traits) {
  agents_.cluster().memory().check_access(
      thread, address, sizeof(std::uint64_t),
      AccessMode{kind, Space::shared_cluster, sizeof(std::uint64_t),
                 static_cast<Traits>(kCopies | traits)});
}

Mbarriers::Barrier& Mbarriers::find(Thread& thread, std::uint64_t address) {
  access(thread, address, AccessKind::read);
  const auto found = barriers_.find(address);
  if (found == barriers_.end()) {
    agents_.cluster().fault(thread, kMbarrierMisuse, [&] {
      return fmt::format("the mbarrier at {} is used before mbarrier.init, or after mbarrier.inval",
                         agents_.cluster().memory().describe_shared(address));
    });
  }
  Barrier& barrier = found->second;
  if (&agents_.owner(address) != thread.block) {
    barrier.visit = {&thread, thread.site, thread.cluster_arrivals, barrier.phase};
  }
  return barrier;
}

void Mbarriers::init(Thread& thread, std::uint64_t address, std::uint32_t count) {
  // It notes the writes that a relaxed arrival does not release.
  agents_.checker();
  if (barriers_.contains(address)) invalidate(thread, address);
  access(thread, address, AccessKind::write, kInitsBarrier);
  if (count == 0 || count > kLargestCount) {
    agents_.cluster().fault(thread, kMbarrierMisuse, [=] {
      return fmt::format("an mbarrier cannot count {} arrivals", count);
    });
  }
  barriers_[address] = {.address = address, .expected = count, .pending = count};
}

void Mbarriers::invalidate(Thread& thread, std::uint64_t address) {
  const Barrier& barrier = find(thread, address);
  if (!barrier.transfers.empty()) {
    agents_.cluster().fault(thread, kCopyInFlight, [&] {
      return fmt::format("{} is invalidated before a wait for its copy\nat {}", name(barrier),
                         describe_thread(agents_.cluster().grid().kernel,
                                         *barrier.transfers[0].issuer, barrier.transfers[0].site));
    });
  }
  access(thread, address, AccessKind::write);
  barriers_.erase(address);
}

void Mbarriers::expect(Thread& thread, std::uint64_t address, std::int32_t bytes) {
  Barrier& barrier = find(thread, address);
  Cluster::trace(thread, bytes);
  barrier.pending_bytes += bytes;
  if (std::abs(barrier.pending_bytes - barrier.transfer_bytes) > kLargestCount) {
    agents_.cluster().fault(thread, kMbarrierMisuse, [&] {
      return fmt::format("{} cannot count {} bytes", name(barrier), barrier.pending_bytes);
    });
  }
  advance(thread, barrier);
}

void Mbarriers::gather(Barrier& barrier, Past past) {
  barrier.gathered = agents_.cluster().ordering()->join(barrier.gathered, past);
}

std::uint64_t Mbarriers::arrive(Thread& thread, std::uint64_t address, std::uint32_t count,
                                std::uint32_t flags) {
  Barrier& barrier = find(thread, address);
  const std::uint64_t state = barrier.pending << kPendingCountShift | (barrier.phase & UINT32_MAX);
  const bool completes = (flags & kArrivalMustNotComplete) != 0 && count == barrier.pending;
  if (count > barrier.pending || completes) {
    agents_.cluster().fault(thread, kMbarrierMisuse, [&] {
      return fmt::format(
          "{} arrival(s){} come to phase {} of {}, which has {} left{}{};\nthe arrival is", count,
          completes ? " with .noComplete" : "", barrier.phase, name(barrier), barrier.pending,
          barrier.pending == 0 ? "; no wait shows that it has completed" : "",
          doubt_waits(agents_.cluster().grid().kernel, barrier.completion->earlier_wait,
                      thread.last_wait));
    });
  }
  if (Ordering* ordering = agents_.cluster().ordering()) {
    // Pipelines free a tile with a relaxed arrival, since only its reads must come before.
    const bool releases = (flags & kArrivalRelaxed) == 0;
    gather(barrier, ordering->past_of(thread, releases));
  }
  if ((flags & kArrivalDrops) != 0) barrier.expected -= count;
  barrier.pending -= count;
  advance(thread, barrier);
  return state;
}

void Mbarriers::arrive_after_copies(Thread& thread, std::uint64_t address, bool adds_one) {
  Barrier& barrier = find(thread, address);
  if (adds_one) ++barrier.pending;
  barrier.copy_arrivals.push_back({&thread, thread.copies_landed + thread.copies.size()});
  advance(thread, barrier);
}

void Mbarriers::track(Thread& thread, Barrier& barrier, Transfer& transfer) {
  if (Ordering* ordering = agents_.cluster().ordering()) gather(barrier, ordering->past_of(thread));
  barrier.transfer_bytes += transfer.bytes();
  barrier.transfers.push_back(std::move(transfer));
  advance(thread, barrier);
}

/// Completes the phase, if it must be now.
void Mbarriers::advance(Thread& thread, Barrier& barrier) {
  timeouts_ = 0;
  const bool needs_nothing = barrier.pending == 0 && barrier.pending_bytes == 0;
  if (barrier.pending > std::ssize(barrier.copy_arrivals)) return;
  if (!barrier.is_awaited && !needs_nothing) return;
  if (barrier.transfer_bytes > barrier.pending_bytes ||
      barrier.pending < std::ssize(barrier.copy_arrivals)) {
    agents_.cluster().fault(thread, kMbarrierMisuse, [&] {
      return fmt::format(
          "phase {} of {} expects {} more bytes and {} more arrivals, but its copies bring {} and "
          "{}, so it may complete before they do",
          barrier.phase, name(barrier), barrier.pending_bytes, barrier.pending,
          barrier.transfer_bytes, barrier.copy_arrivals.size());
    });
  }
  if (barrier.transfer_bytes != barrier.pending_bytes) return;
  for (const Transfer& transfer : barrier.transfers) transfer.land();
  for (const auto& [copier, count] : barrier.copy_arrivals) {
    agents_.cluster().memory().land_copies(*copier, count);
    if (Ordering* ordering = agents_.cluster().ordering()) {
      ordering->mark(*copier);
      gather(barrier, ordering->past_of(*copier));
    }
  }
  barrier.transfers.clear();
  barrier.copy_arrivals.clear();
  barrier.transfer_bytes = barrier.pending_bytes = 0;
  barrier.pending = barrier.expected;
  barrier.is_awaited = false;
  barrier.released = barrier.gathered;
  barrier.completed = std::exchange(barrier.completion, std::make_shared<Completion>());
  ++barrier.phase;
  wake(&agents_.owner(barrier.address));
}

/// A thread may poll several barriers in turn, so any phase of its block wakes it.
void Mbarriers::wake(const Block* block) {
  std::erase_if(sleepers_, [&](Thread* sleeper) {
    if (block != nullptr && sleeper->block != block) return false;
    agents_.wake(*sleeper);
    return true;
  });
}

bool Mbarriers::test(Thread& thread, std::uint64_t address, std::uint32_t parity) {
  Barrier* barrier = &find(thread, address);
  if (&agents_.owner(address) != thread.block) {
    agents_.cluster().fault(thread, kMbarrierMisuse,
                            [] { return "a thread cannot wait at another block's mbarrier"; });
  }
  const auto is_done = [&] { return (barrier->phase ^ parity) % 2 != 0; };
  agents_.cluster().memory().note_polling();
  Wait& wait = waits_[&thread];
  // The first try fails, so that a wait with no loop around it is no wait.
  if (!is_done() && wait.failures++ != 0) {
    wait.address = address;
    barrier->is_awaited = true;
    const int timeouts = timeouts_;
    advance(thread, *barrier);
    if (!is_done()) {
      timeouts_ = timeouts;
      sleepers_.push_back(&thread);
      agents_.sleep(thread, Waiting::for_mbarrier);
      barrier = &find(thread, address);
    }
  }
  if (!is_done()) return false;
  wait.failures = 0;
  barrier->phases_seen = barrier->phase;
  barrier->completion->earlier_wait =
      thread.last_wait = {thread.site, static_cast<std::uint32_t>(barrier->phase)};
  Cluster::trace(thread, barrier->phase);
  if (Ordering* ordering = agents_.cluster().ordering();
      ordering != nullptr && barrier->phase != 0) {
    ordering->learn(thread, barrier->released);
    agents_.witness(thread, *barrier->completed);
  }
  return true;
}

bool Mbarriers::time_out() {
  // A kernel may try a few times, and then do something else.
  constexpr int kMostTimeouts = 1024;
  if (sleepers_.empty() || ++timeouts_ > kMostTimeouts) return false;
  wake(nullptr);
  return true;
}

std::string Mbarriers::describe_wait(const Thread& thread) const {
  const auto found = barriers_.find(waits_.at(&thread).address);
  if (found == barriers_.end()) return "an mbarrier that has been invalidated";
  const Barrier& barrier = found->second;
  return fmt::format("{} with parity {}; its phase {} lacks {} of {} arrivals and {} bytes",
                     name(barrier), barrier.phase % 2, barrier.phase,
                     barrier.pending - std::ssize(barrier.copy_arrivals), barrier.expected,
                     barrier.pending_bytes - barrier.transfer_bytes);
}

void Mbarriers::leave(const Block& block) {
  Cluster& cluster = agents_.cluster();
  const KernelRecord& kernel = cluster.grid().kernel;
  for (const auto& entry : barriers_) {
    const Barrier& barrier = entry.second;
    const bool is_own = &agents_.owner(barrier.address) == &block;
    for (const Transfer& transfer : barrier.transfers) {
      const bool reads_block = !transfer.form.from_global && !transfer.form.from_registers &&
                               transfer.issuer->block == &block;
      if (!is_own && !reads_block) continue;
      cluster.fault(block.threads[0], kCopyInFlight, [&] {
        return fmt::format(
            "no thread waits for phase {} of {}, and so for the copy\nat {},\nbefore the block "
            "exits{};\nthe block was last seen",
            barrier.phase, name(barrier), describe_thread(kernel, *transfer.issuer, transfer.site),
            doubt_waits(kernel, barrier.completion->earlier_wait));
      });
    }
    const Barrier::Visit& visit = barrier.visit;
    const auto outlasts = [&](const Thread& own) {
      return own.cluster_waits > visit.cluster_arrivals;
    };
    if (!is_own || visit.thread == nullptr || visit.phase < barrier.phases_seen ||
        std::ranges::any_of(block.threads, outlasts)) {
      continue;
    }
    cluster.fault(block.threads[0], kRace, [&] {
      return fmt::format(
          "{} is used from another block\nat {},\nand neither a wait for that phase nor a cluster "
          "barrier keeps its block from exiting first; it was last seen",
          name(barrier), describe_thread(kernel, *visit.thread, visit.site));
    });
  }
}

}  // namespace kw::emulator

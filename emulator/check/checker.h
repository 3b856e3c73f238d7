#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/check/finding_log.h"
#include "emulator/check/observer.h"
#include "emulator/check/ordering.h"
#include "emulator/check/racing_reads.h"
#include "emulator/check/shadow.h"
#include "emulator/check/strict_rules.h"
#include "emulator/state/region.h"

namespace kw::emulator {

/// An access that is within its region.
struct Place {
  const Region& region;
  Shadow& shadow;
  std::uint64_t address;
  std::uint64_t offset;
  std::uint64_t bytes;
};

/// What the runs on one set of inputs have found between them.
struct Evidence {
  FindingLog log;
  RacingReads racing_reads;
  /// A limit kept some accesses from being compared.
  bool incomplete = false;
};

/// Finds the races and the reads of undefined values in one run of a program. Its launches must
/// each keep to one host thread.
///
/// Each cell of writable memory has the stamp of its last write, and of the reads and atomics since
/// then. An access is judged against those that it conflicts with, and Ordering says whether they
/// happened before it. A cell can have a million readers, so a first run keeps two, and a summary
/// of where the others were. One barrier mostly covers them all. Where the summary cannot show
/// that, the page is noted; a run is repeatable, so a focused run then keeps every reader there.
class Checker {
 public:
  /// `shadow_bytes` bounds the stamps of global memory. `focus` is null in a first run.
  Checker(Evidence& evidence, std::uint64_t shadow_bytes, const PageSet* focus = nullptr)
      : evidence_(evidence), budget_(shadow_bytes, focus) {}

  /// Has the racing reads of earlier runs find garbage.
  void replace_racing_reads(std::uint8_t garbage);
  /// For a launch of a whole program, which also brings StrictRules. It must keep to one thread.
  void set_observer(Observer& observer) { observer_ = &observer; }
  /// Null if it has none.
  Observer* observer() const { return observer_; }
  /// The pages that need a focused run.
  const PageSet& noted() const { return budget_.noted(); }

  Shadow shared_shadow(std::uint64_t bytes) { return {kSharedPages, bytes, false, budget_}; }
  /// The shadow of global memory, made on the first call for that address.
  Shadow& shadow_of(std::uint64_t address, std::uint64_t bytes, bool defined);
  void begin_launch(const KernelRecord& kernel, const LaunchShape& shape, const Target& target);
  Ordering& ordering() { return *ordering_; }
  /// The launch has let the next one start before it ends.
  void release_next_launch() { launches_.back().released_next = true; }

  /// Called before the access is made.
  void access(Thread& thread, const Place& place, AccessMode access);
  /// The destination of a `cp.async`, at its start and at its wait.
  void start_copy(Thread& thread, const Place& place);
  void finish_copy(const Thread& thread, const Place& place, std::uint32_t site);
  void shuffle_from_nowhere(const Thread& thread, std::uint32_t source_lane);
  /// Judges the writes whose values were not yet known. Must precede any change to memory.
  void settle() {
    if (!overwrites_.empty()) judge_overwrites();
    if (replaces_) evidence_.racing_reads.restore();
  }

 private:
  struct LaunchRecord {
    const KernelRecord* kernel;
    LaunchShape shape;
    std::uint32_t padded_block;
    Time started;
    bool released_next = false;
  };

  /// Two accesses to one cell, at least one of them a write.
  struct Conflict {
    const Region* region;
    std::uint64_t offset;
    std::uint64_t bytes;
    /// The cell's page, as a PageSet has it.
    std::uint64_t page;
    Stamp earlier;
    Stamp later;
    /// Of the later access.
    Scope scope;
  };

  /// A write over an unordered one, which is harmless if it leaves the same bytes.
  struct Overwrite {
    Conflict conflict;
    const Thread* thread;
    Stamp* stamp;
    const std::byte* memory;
    std::uint64_t bytes;
    std::array<std::byte, 16> before;
  };

  // checker.cc
  void synchronize(Thread& thread, std::uint64_t address, AccessMode access);
  void stamp(Thread& thread, const Place& place, Use use, AccessMode access);
  void stamp_cell(const Thread& thread, const Place& cell, ShadowPage& page, Stamp now,
                  AccessMode access);
  /// Returns whether the verdict depends on the value that is being written.
  bool judge(const Thread& thread, const Conflict& conflict);
  void judge_across_launches(const Thread& thread, const Conflict& conflict);
  void judge_overwrites();

  // sharers.cc
  /// Each judges `conflict.later` against the cell's reads and atomics, and then adds it to them.
  void meet_two_sharers(const Thread& thread, ShadowPage& page, Conflict& conflict, bool observes);
  void meet_all_sharers(const Thread& thread, ShadowPage& page, Conflict& conflict, bool observes);
  void judge_list(const Thread& thread, SharerList& list, Conflict& conflict);
  bool covers_hidden(const Thread& thread, const Stamp& sharer) const;
  void share(const Thread& thread, const Region& region, Sharers& sharers, Stamp now);

  // messages.cc
  const LaunchRecord& launch_of(const Stamp& stamp) const;
  std::string describe(const Stamp& stamp) const;
  void report(Severity severity, const Conflict& conflict, std::string_view why);
  void report_unordered(const Thread& thread, const Conflict& conflict,
                        Severity severity = Severity::failure);
  void report_undefined(const Thread& thread, const Place& place, Use use);

  Evidence& evidence_;
  Observer* observer_ = nullptr;
  StrictRules strict_;
  bool replaces_ = false;
  /// Of stamps in lists.
  std::uint64_t comparisons_ = 0;
  Time now_ = 0;
  std::uint32_t warp_width_ = 0;
  ShadowBudget budget_;
  std::map<std::uint64_t, Shadow> shadows_;
  std::vector<LaunchRecord> launches_;
  std::optional<Ordering> ordering_;
  std::vector<Overwrite> overwrites_;
};

}  // namespace kw::emulator

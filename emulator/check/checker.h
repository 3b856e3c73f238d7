#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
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

class AsyncChecker;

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

/// Finds the races and the reads of undefined values in one run of a program.
///
/// Each cell of writable memory has the stamp of its last write, and of the reads and atomics since
/// then. An access is judged against those that it conflicts with, and Ordering says whether they
/// happened before it. A cell can have a million readers, so a first run keeps two, and a summary
/// of where the others were. One barrier mostly covers them all. Where the summary cannot show
/// that, the page is noted; a run is repeatable, so a focused run then keeps every reader there.
///
/// A checker keeps to one host thread. Where a launch has no flags or atomics in global memory,
/// nothing orders its clusters, so other threads can run some with *helpers*, which share only the
/// stamps of global memory. Whether anything is found does not depend on how they take turns, but
/// the pair of accesses that is named does. So helpers report nothing; they only ask for a run
/// without them.
class Checker {
 public:
  /// `shadow_bytes` bounds the stamps of global memory. `focus` is null in a first run. The
  /// clock starts at `now`.
  Checker(Evidence& evidence, std::uint64_t shadow_bytes, const PageSet* focus = nullptr,
          Time now = 0)
      : evidence_(evidence),
        now_(now),
        has_quick_path_(focus == nullptr),
        budget_(own_budget_.emplace(shadow_bytes, focus)) {}
  /// A helper of `main` for the launch that it has begun. Its own evidence is only for `join`.
  Checker(Checker& main, const Target& target, Evidence& evidence);
  /// Called for each helper when all host threads have ended. `had_signals` is of global memory.
  void join(const Checker& helper, bool had_signals);
  /// Whether it has had helpers, and the run must be made again without them to say what it found.
  bool needs_one_thread(bool faulted) const {
    return had_helpers_ && (faulted || helpers_found_ || has_found() || !noted().empty());
  }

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
  /// Made when a launch first needs it.
  AsyncChecker& async();
  bool has_async() const { return async_ != nullptr; }
  /// The launch has let the next one start before it ends.
  void release_next_launch() { launches_.back().released_next = true; }

  /// Called before the access is made.
  void access(Thread& thread, const Place& place, AccessMode access);
  /// The destination of a `cp.async`, at its start and at its wait.
  void start_copy(Thread& thread, const Place& place);
  void finish_copy(const Thread& thread, const Place& place, std::uint32_t site);
  void shuffle_from_nowhere(const Thread& thread, std::uint32_t source_lane);
  void use_unset_local(const Thread& thread);
  /// Judges the writes whose values were not yet known. Must precede any change to memory.
  void settle() {
    if (!overwrites_.empty()) judge_overwrites();
    if (replaces_) evidence_.racing_reads.restore();
  }
  /// Called at least every few thousand loop iterations, and before the host thread may wait.
  void end_turn() {
    if (!held_pages_.empty()) release_pages();
    settle();
    if (now_ >= kLastTime) run_out_of_time();
  }

 private:
  friend class AsyncChecker;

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
  bool has_found() const { return !evidence_.log.empty() || evidence_.incomplete; }
  [[gnu::noinline]] void hold_page(PageLock& lock);
  void release_pages();
  [[gnu::noinline]] void access_each_page(Thread& thread, const Place& place, AccessMode access);
  [[gnu::noinline]] void access_observed(Thread& thread, const Place& place, AccessMode access);
  void access_by_kind(Thread& thread, const Place& place, AccessMode access);
  template <Use kUse>
  [[gnu::noinline]] void access_one_cell(Thread& thread, const Place& place, AccessMode access);
  [[gnu::noinline]] void access_in_full(Thread& thread, const Place& place, AccessMode access);
  void run_out_of_time();
  void synchronize(Thread& thread, std::uint64_t address, AccessMode access);
  void stamp(Thread& thread, const Place& place, Use use, AccessMode access);
  bool stamp_plain_cell(const Thread& thread, const Place& cell, ShadowPage& page, Use use);
  [[gnu::noinline]] void stamp_cell(const Thread& thread, const Place& cell, ShadowPage& page,
                                    Use use, AccessMode access);
  /// Returns whether the verdict depends on the value that is being written.
  bool judge(const Thread& thread, const Conflict& conflict);
  void judge_across_launches(const Thread& thread, const Conflict& conflict);
  [[gnu::noinline]] void judge_overwrites();
  /// Visits each cell that this launch has written, with the stamp of that write.
  void for_last_writes(const Thread& thread, const Place& place,
                       const std::function<void(const Place&, const Stamp&)>& visit);

  // sharers.cc
  /// Each judges `conflict.later` against the cell's reads and atomics, and then adds it to them.
  void meet_two_sharers(const Thread& thread, ShadowPage& page, Conflict& conflict, bool observes);
  void meet_all_sharers(const Thread& thread, ShadowPage& page, Conflict& conflict, bool observes);
  void judge_list(const Thread& thread, SharerList& list, Conflict& conflict);
  bool covers_hidden(const Thread& thread, const Stamp& sharer) const;
  void share(const Thread& thread, const Region& region, Sharers& sharers, Use use) const;

  // messages.cc
  const LaunchRecord& launch_of(const Stamp& stamp) const;
  std::string describe_place(const Stamp& stamp) const;
  std::string describe(const Stamp& stamp) const;
  void report(Severity severity, const Conflict& conflict, std::string_view why);
  void report_unordered(const Thread& thread, const Conflict& conflict,
                        Severity severity = Severity::failure);
  [[gnu::noinline]] void report_undefined(const Thread& thread, const Place& place, Use use);

  Evidence& evidence_;
  Observer* observer_ = nullptr;
  StrictRules strict_;
  bool replaces_ = false;
  /// Of stamps in lists.
  std::uint64_t comparisons_ = 0;
  Time now_ = 0;
  std::uint32_t warp_width_ = 0;
  bool is_out_of_time_ = false;
  /// Cleared by anything that must see each access in `access_in_full`.
  bool has_quick_path_;
  std::optional<ShadowBudget> own_budget_;
  ShadowBudget& budget_;
  /// Whether other host threads are at work on this launch, and on any so far.
  bool is_parallel_ = false;
  bool had_helpers_ = false;
  bool helpers_found_ = false;
  /// Its number among those at work, and the pages that it has used in this turn.
  PageLock::Holder holder_ = 1;
  PageLock::Holder last_helper_ = 1;
  std::vector<PageLock*> held_pages_;
  std::map<std::uint64_t, Shadow> shadows_;
  std::vector<LaunchRecord> launches_;
  std::optional<Ordering> ordering_;
  std::vector<Overwrite> overwrites_;
  std::shared_ptr<AsyncChecker> async_;
};

}  // namespace kw::emulator

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/check/finding_log.h"
#include "emulator/check/ordering.h"
#include "emulator/check/shadow.h"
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

/// Finds the races and the reads of undefined values in one run of a program. Its launches must
/// each keep to one host thread.
class Checker {
 public:
  /// `shadow_bytes` bounds the stamps of global memory.
  explicit Checker(std::uint64_t shadow_bytes) : budget_(shadow_bytes) {}

  /// The shadow of global memory, made on the first call for that address.
  Shadow& shadow_of(std::uint64_t address, std::uint64_t bytes, bool defined);
  void begin_launch(const KernelRecord& kernel, const LaunchShape& shape, const Target& target);
  Ordering& ordering() { return *ordering_; }
  /// The launch has let the next one start before it ends.
  void release_next_launch() { launches_.back().released_next = true; }

  /// Called before the access is made.
  void access(Thread& thread, const Place& place, Access access);
  /// The destination of a `cp.async`, at its start and at its wait.
  void start_copy(Thread& thread, const Place& place);
  void finish_copy(const Thread& thread, const Place& place, std::uint32_t site);
  void shuffle_from_nowhere(const Thread& thread, std::uint32_t source_lane);
  /// Judges the writes whose values were not yet known. Must precede any change to memory.
  void settle() {
    if (!overwrites_.empty()) judge_overwrites();
  }

  FindingLog& log() { return log_; }
  bool has_forgotten() const { return budget_.has_dropped(); }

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
  void synchronize(Thread& thread, std::uint64_t address, Access access);
  void stamp(Thread& thread, const Place& place, Use use, Access access);
  void stamp_cell(const Thread& thread, const Place& cell, ShadowPage& page, Stamp now,
                  Access access);
  void share(const Thread& thread, Sharers& sharers, Stamp now);
  /// Returns whether the verdict depends on the value that is being written.
  bool judge(const Thread& thread, const Conflict& conflict);
  void judge_across_launches(const Thread& thread, const Conflict& conflict);
  void judge_overwrites();

  // messages.cc
  const LaunchRecord& launch_of(const Stamp& stamp) const;
  std::string describe(const Stamp& stamp) const;
  void report(Severity severity, const Conflict& conflict, std::string_view why);
  void report_unordered(const Thread& thread, const Conflict& conflict);
  void report_undefined(const Thread& thread, const Place& place, Use use);

  Time now_ = 0;
  std::uint32_t warp_width_ = 0;
  ShadowBudget budget_;
  std::map<std::uint64_t, Shadow> shadows_;
  std::vector<LaunchRecord> launches_;
  std::optional<Ordering> ordering_;
  std::vector<Overwrite> overwrites_;
  FindingLog log_;
};

}  // namespace kw::emulator

#pragma once

#include <string_view>
#include <unordered_map>

#include "emulator/check/ordering.h"
#include "emulator/check/shadow.h"

namespace kw::emulator {

/// Three races of the PTX memory model that `verify` leaves to its comparison of results, in
/// several orders, with the reference. A program that has no specification needs them as rules:
///
/// - a plain load that decides whether to try an atomic is a plain load;
/// - a lock is taken by a compare-and-swap and a fence, so without the fence a store is unordered
///   with what the last holder did, even if it is volatile;
/// - an atomic whose result is unused signals nothing, so a volatile store may not meet it.
class StrictRules {
 public:
  /// Called before each access. Returns the mode to check it in.
  AccessMode admit(const Thread& thread, AccessMode mode, Time now);
  /// Why the access that was admitted last races with `earlier`. Empty if no rule here says so.
  std::string_view objection(const Thread& thread, const Stamp& earlier, Use later,
                             Ordering& ordering);

 private:
  /// A thread's compare-and-swaps since its last fence or barrier, and what it knew before them.
  struct Swap {
    Time time;
    Knowledge before;
  };

  std::unordered_map<ThreadId, Swap> swaps_;
  bool observes_ = false;
};

}  // namespace kw::emulator

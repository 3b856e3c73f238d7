#pragma once

#include <mutex>

#include "emulator/hosting/loan.h"
#include "emulator/libraries/machine/guard.h"
#include "emulator/libraries/machine/repeats.h"
#include "emulator/libraries/machine/work.h"

namespace kw::libraries {

/// Does launches, copies and fills, with all checks.
class Engine {
 public:
  /// Held throughout each call.
  std::recursive_mutex mutex;
  Journal journal;
  Memory memory{journal};
  Timeline timeline;
  Conflicts conflicts{journal, memory, timeline};
  Repeats repeats;
  Guard guard{mutex, journal, memory, timeline, conflicts};

  // checked_launch.cc
  /// Returns false if an assertion of the kernel's has failed.
  bool launch(const KernelLaunch& launch, const Target& target, Site site, const Turn& turn);

  // borrowing.cc
  void launch_on_loan(hosting::Loan& loan, const KernelLaunch& launch, Site site);

  // transfer.cc
  /// The allocation that holds all the rows, or null if they are in the host's pageable memory.
  /// Reports rows that leave their allocation, and refuses them.
  AllocationPtr locate(const Rows& rows, const Extent& extent, std::string_view what);
  void transfer(const Transfer& transfer, const Turn& turn);
};

}  // namespace kw::libraries

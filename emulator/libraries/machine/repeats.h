#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "emulator/libraries/machine/recording.h"
#include "kernwright/result.h"

namespace kw::libraries {

/// What a launch has done, and what was found in it.
struct LaunchOutcome {
  std::unique_ptr<Recording> recording;
  std::string printed;
  std::vector<Finding> failures = {};
  std::vector<Finding> warnings = {};
};

/// Programs that time a kernel launch it again and again. A launch is a function of its arguments
/// and of the bytes that it reads, so where those are the same its outcome is too, and only its
/// writes need be made again. A launch is kept once it has been seen twice.
class Repeats {
 public:
  /// Makes the writes, if it knows the launch and memory is as that found it. Otherwise null.
  const LaunchOutcome* replay(const std::string& launch);
  /// The recording's writes must be in place, and not yet count as written. Returns the outcome,
  /// which it may have moved.
  const LaunchOutcome& add(const std::string& launch, LaunchOutcome& outcome);
  void clear() { known_.clear(); }

 private:
  struct Known {
    std::string launch;
    LaunchOutcome outcome = {};
    std::size_t inputs = 0;
    std::uint64_t pages = 0;
  };

  /// The latest first.
  std::list<Known> known_;
};

}  // namespace kw::libraries

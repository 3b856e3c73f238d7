#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "runtime/device/counters/counters.h"

namespace kw {

/// Makes ranges for a device that counts launch by launch. The caller does any locking.
class RangeTally {
 public:
  explicit RangeTally(const RangeRequest& request);

  /// Each pass after the first must repeat its launches and ranges, and adds other metrics to them.
  void begin_pass();
  void push(const std::string& name);
  void pop();
  /// The ranges that a launch made now belongs to, for `add`.
  std::vector<std::size_t> begin_launch(const std::string& kernel);
  /// Values and instances add up.
  void add(const std::vector<std::size_t>& ranges, const Metric& metric);
  /// Throws InputError if the pass differed from the first.
  void end_pass();
  /// Ends the passes: what follows makes new ranges.
  void end_round();
  /// Ends the passes, and forgets their ranges.
  void abandon_round();
  CountedRanges collect();

 private:
  std::optional<std::size_t> next_range(const std::string& name);

  struct Open {
    std::string name;
    std::optional<std::size_t> range;
  };

  RangeRequest request_;
  CountedRanges counted_;
  std::vector<Open> open_;
  std::size_t round_start_ = 0;
  /// The names of the round's ranges, dropped ones too, in its first pass and in this one.
  std::optional<std::vector<std::string>> first_pass_;
  std::vector<std::string> this_pass_;
};

}  // namespace kw

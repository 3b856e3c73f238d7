#pragma once

#include <cstdint>
#include <string>

#include "harness/results/record.h"

namespace kw {

/// The options of the stage, as they travel in `Case::settings`.
struct ProfileSettings {
  /// Lists with commas.
  std::string metrics = {};
  std::string expect = {};
  bool whole_call = false;
  bool sample = false;
  double interval_us = 0;
  std::int64_t capacity = 0;
  std::int64_t calls = 0;

  Record to_record() const {
    return {{"metrics", metrics},        {"expect", expect},     {"whole_call", whole_call},
            {"sample", sample},          {"capacity", capacity}, {"calls", calls},
            {"interval_us", interval_us}};
  }

  static ProfileSettings from_record(const Record& record) {
    return {.metrics = field<std::string>(record, "metrics"),
            .expect = field<std::string>(record, "expect"),
            .whole_call = field<bool>(record, "whole_call"),
            .sample = field<bool>(record, "sample"),
            .interval_us = field<double>(record, "interval_us"),
            .capacity = field<std::int64_t>(record, "capacity"),
            .calls = field<std::int64_t>(record, "calls")};
  }
};

}  // namespace kw

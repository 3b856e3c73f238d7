#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ir/target.h"
#include "kernwright/counters.h"

// A device's counters. An unknown metric throws InputError, with the nearest name; a missing
// library or permission throws UnavailableError, with the fix.
namespace kw {

enum class CounterMode : std::uint8_t { ranges, samples };

/// The metrics of one model of device.
class MetricCatalog {
 public:
  virtual ~MetricCatalog() = default;
  virtual std::vector<MetricInfo> list() = 0;
  /// How often the kernels must run for all of them to be counted.
  virtual int passes(const std::vector<std::string>& metrics) = 0;
};

struct RangeRequest {
  std::vector<std::string> metrics;
  /// Ranges are pushed and popped. Otherwise each kernel is one.
  bool named = false;
  int max_ranges = 1;
  int max_nesting = 1;
  /// Called on the launching thread before each launch by anybody, counting or not. It may call
  /// any function of the RangeCounters.
  std::function<void()> before_launch = {};
};

/// The message of the InputError for a pass that does not repeat the first.
inline constexpr const char* kChangedPass =
    "a later pass had other ranges than the first: each must repeat the same work";

struct CountedRanges {
  std::vector<ProfileRange> ranges;
  /// Those past `max_ranges`.
  std::int64_t dropped = 0;
};

/// The caller keeps the order: passes of `start`, balanced pushes and pops, and `stop`; `collect`.
class RangeCounters {
 public:
  virtual ~RangeCounters() = default;
  virtual void start() = 0;
  /// Waits for the kernels. False if the same work must run again, for another pass.
  virtual bool stop() = 0;
  virtual void push(const std::string& name) = 0;
  virtual void pop() = 0;
  /// The ranges since the last call, in the order that they began.
  virtual CountedRanges collect() = 0;
};

struct SampleRequest {
  std::vector<std::string> metrics;
  std::int64_t interval_ns = 0;
  /// How many samples may wait for `drain`.
  std::int64_t capacity = 0;
};

struct DrainedSamples {
  std::vector<CounterSample> samples;
  /// Some were lost since the last call, for want of room.
  bool overflowed = false;
};

/// It samples from its construction. One thread at a time calls it, while others launch kernels.
class CounterSampler {
 public:
  virtual ~CounterSampler() = default;
  /// Some or all of the samples that wait, oldest first. None only if there are none.
  virtual DrainedSamples drain() = 0;
  /// What was sampled until now can still be drained.
  virtual void stop() = 0;
};

class Counters {
 public:
  virtual ~Counters() = default;
  virtual std::unique_ptr<MetricCatalog> catalog(CounterMode mode) = 0;
  virtual std::unique_ptr<RangeCounters> count_ranges(const RangeRequest& request) = 0;
  virtual std::unique_ptr<CounterSampler> sample(const SampleRequest& request) = 0;
};

}  // namespace kw

#pragma once

#include <mutex>
#include <string>
#include <utility>

#include "emulator/counts.h"
#include "runtime/device/counters/counters.h"

namespace kw::emulator {

/// The emulator's counts as metrics, under their own names and those of the vendors.
class EmulatedCounters final : public Counters {
 public:
  explicit EmulatedCounters(Target target) : target_(std::move(target)) {}

  std::unique_ptr<MetricCatalog> catalog(CounterMode mode) override;
  std::unique_ptr<RangeCounters> count_ranges(const RangeRequest& request) override;
  std::unique_ptr<CounterSampler> sample(const SampleRequest& request) override;

  /// Whether the launch is to be counted, and then given to `add_launch`.
  bool begin_launch();
  void add_launch(const std::string& kernel, const Counts& counts);

 private:
  class Ranges;

  Target target_;
  /// Guards `open_`. It is taken before the session's own lock, never after.
  std::mutex mutex_;
  Ranges* open_ = nullptr;
};

}  // namespace kw::emulator

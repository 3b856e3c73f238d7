#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/cuda/counters/cupti_profiler.h"
#include "runtime/device/counters/counters.h"

// CUPTI's host side, which needs no GPU.
namespace kw {

/// The two modes have different metrics.
struct CuptiChip {
  /// Such as "GH100".
  std::string name;
  CounterMode mode = CounterMode::ranges;
};

struct DestroyCuptiHost {
  const CuptiProfiler* cupti = nullptr;
  void operator()(CUpti_Profiler_Host_Object* host) const noexcept;
};
using CuptiHost = std::unique_ptr<CUpti_Profiler_Host_Object, DestroyCuptiHost>;

class CuptiCatalog final : public MetricCatalog {
 public:
  explicit CuptiCatalog(CuptiChip chip) : chip_(std::move(chip)) {}

  std::vector<MetricInfo> list() override;
  int passes(const std::vector<std::string>& metrics) override;

 private:
  CuptiChip chip_;
};

/// Metrics, scheduled into passes. Throws InputError if the chip lacks one.
class CuptiMetrics {
 public:
  CuptiMetrics(const CuptiChip& chip, std::vector<std::string> names);
  CuptiMetrics(const CuptiMetrics&) = delete;
  CuptiMetrics& operator=(const CuptiMetrics&) = delete;

  std::span<const char*> names() { return pointers_; }
  std::span<const std::uint8_t> config() const { return config_; }
  int passes();
  /// Of one range or sample in decoded counter data.
  std::vector<Metric> evaluate(std::span<const std::uint8_t> data, std::size_t index);

 private:
  const CuptiProfiler& cupti_ = CuptiProfiler::get();
  std::vector<std::string> names_;
  std::vector<const char*> pointers_;
  CuptiHost host_;
  std::vector<std::uint8_t> config_;
};

}  // namespace kw

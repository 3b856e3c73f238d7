#pragma once

#include <memory>

#include "runtime/cuda/counters/cupti_metrics.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// CUPTI's PM Sampling, which sees the whole GPU, and so other processes too.
std::unique_ptr<CounterSampler> sample_with_cupti(const CuptiChip& chip, const DeviceInfo& device,
                                                  CUcontext context, const SampleRequest& request);

}  // namespace kw

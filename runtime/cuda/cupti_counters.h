#pragma once

#include <memory>

#include "runtime/device/counters/counters.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// `context` is a CUcontext. CUPTI is loaded only when they are used. Null in a build without it.
std::unique_ptr<Counters> make_cupti_counters(const DeviceInfo& device, void* context);

/// That of the GPU which the target names. It needs CUPTI, but no GPU.
std::unique_ptr<MetricCatalog> cupti_catalog(const Target& target, CounterMode mode);

}  // namespace kw

#pragma once

#include <span>

#include "harness/timing/bench/gpu_sampler.h"

namespace kw {

/// The quickest way to a program's time with a cold L2: a fixed number of samples, by CUPTI where
/// there is one and else by events. One at a time.
class ColdTimer {
 public:
  /// Throws UnavailableError on the emulator.
  explicit ColdTimer(DeviceBackend& device);

  /// `tensors` are as for `LoadedProgram::launch`. The first calls warm up and are not counted.
  Timing time(const LoadedProgram& program, std::span<void* const> tensors,
              int samples = kDefaultSamples);

 private:
  GpuSampler sampler_;
};

}  // namespace kw

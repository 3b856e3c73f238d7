#pragma once

#include <cstdint>

#include "harness/hardware/health/measurement.h"
#include "harness/hardware/health/pattern.h"
#include "ir/program.h"

namespace kw::health {

/// What the inputs of a memory test hold, in order.
inline constexpr std::array<Pattern, 2> kInputPatterns = {{{0x1234'5678}, {0x9abc'def0}}};

struct MemoryKernel {
  /// Its buffers are its inputs, and then one output.
  Program program;
  Pattern output;
  /// Of each of its large buffers: those of the setup, rounded to whole blocks.
  std::int64_t buffer_bytes = 0;
  std::int64_t traffic = 0;
  /// Unless it is zero, the output is the 64-bit sums of rows of the pattern that have this length.
  std::int64_t summed_columns = 0;
};

/// `setup` has a block and an unroll.
MemoryKernel generate_memory_kernel(Check check, const MemorySetup& setup, const Target& target);

}  // namespace kw::health

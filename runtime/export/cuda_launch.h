/* What the launcher needs of cuda.h, which a build may lack. A test compares it with that. */
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

enum { kCooperative = 2, kClusterDimension = 4, kStreamSerialization = 6 };
enum { kMaxDynamicSharedBytes = 8, kNonPortableClusters = 14 };

struct LaunchAttribute {
  uint32_t id;
  uint32_t value[16] __attribute__((aligned(8)));
};

struct LaunchConfig {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t shared_bytes;
  void* stream;
  struct LaunchAttribute* attributes;
  uint32_t attribute_count;
};

/* The test of a guard. It is C, since the launcher of an exported object makes it too. */
#pragma once

#include <stdbool.h>  // NOLINT(modernize-deprecated-headers)
#include <stdint.h>   // NOLINT(modernize-deprecated-headers)

/* The multiples of `multiple` from `lowest` to `highest`. */
struct SizeGuard {
  int64_t lowest;
  int64_t highest;
  int64_t multiple;
};

static inline bool guard_admits(const struct SizeGuard* guard, int64_t value) {
  return value >= guard->lowest && value <= guard->highest && value % guard->multiple == 0;
}

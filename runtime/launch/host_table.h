/* What a host module calls, in C. host_module.cc spells the same layouts in LLVM IR, and its text
   is the cache key, so a change there retires old objects. */
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

struct HostLaunchShape {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t cluster[3];
  uint32_t dynamic_shared_bytes;
  /// 1 if the launch may start before the one before it has ended.
  uint32_t overlapped;
  /// 1 if all its blocks must be resident at once.
  uint32_t cooperative;
};

/// Each function returns zero, or a status that ends the call and that the entry point returns.
struct HostTable {
  void* context;
  int (*launch)(void* context, void* kernel, const struct HostLaunchShape* shape, void** arguments,
                void* stream);
  /// Sets `count` elements of `element_bytes` each to the low bytes of `bits`.
  int (*fill)(void* context, void* to, uint64_t bits, uint32_t element_bytes, uint64_t count,
              void* stream);
  int (*copy)(void* context, void* to, const void* from, uint64_t bytes, void* stream);
  /// Encodes a TensorMap in place.
  int (*tensor_map)(void* context, void* map);
};

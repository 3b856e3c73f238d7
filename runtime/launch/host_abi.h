#pragma once

#include <cstdint>
#include <string_view>

// The C interface between a host module and whatever runs it. host_module.cc spells the same
// layouts in LLVM IR, and its text is the cache key, so a change there retires old objects.

namespace kw {

struct HostLaunchShape {
  std::uint32_t grid[3];
  std::uint32_t block[3];
  std::uint32_t cluster[3];
  std::uint32_t dynamic_shared_bytes;
  /// 1 if the launch may start before the one before it has ended.
  std::uint32_t overlapped;
  /// 1 if all its blocks must be resident at once.
  std::uint32_t cooperative;
};

/// Each function returns zero, or a status that ends the call and that the entry point returns.
struct HostTable {
  void* context;
  int (*launch)(void* context, void* kernel, const HostLaunchShape* shape, void** arguments,
                void* stream);
  /// Sets `count` elements of `element_bytes` each to the low bytes of `bits`.
  int (*fill)(void* context, void* to, std::uint64_t bits, std::uint32_t element_bytes,
              std::uint64_t count, void* stream);
  int (*copy)(void* context, void* to, const void* from, std::uint64_t bytes, void* stream);
};

/// `arguments` holds a pointer for each of the program's buffers: to the host for a scalar, and
/// otherwise to the device.
using HostEntry = int(void* const* arguments, std::uint64_t count, void* stream);
/// What the entry point returns, having done nothing, for a wrong `count`.
inline constexpr int kHostWrongCount = -1;

/// The module defines this HostEntry.
inline constexpr std::string_view kHostEntrySymbol = "kw_run";
/// It needs a HostTable by this name,
inline constexpr std::string_view kHostTableSymbol = "kw_host_table";
/// and for each kernel a variable that holds its handle, named by this prefix and the kernel.
inline constexpr std::string_view kHostKernelPrefix = "kw_kernel_";

}  // namespace kw

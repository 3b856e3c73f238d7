#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/launch/host_table.h"

// The interface between a host module and whatever runs it.

namespace kw {

/// `arguments` holds a pointer for each of the program's buffers: to the host for a scalar, and
/// otherwise to the device. If the program has sizes, one more points to their values, as int64_t.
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

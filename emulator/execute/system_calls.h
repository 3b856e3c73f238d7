#pragma once

#include <cstdint>

#include "emulator/state/thread.h"

// What NVIDIA's driver does for a kernel. Each address is checked as the thread's own read would
// be.
namespace kw::emulator {

/// `vprintf`: each argument lies at its natural alignment. Returns how many were used.
std::uint32_t print(Thread* thread, std::uint64_t format, std::uint64_t arguments);

/// `__assertfail`
[[noreturn]] void assertion_failed(Thread* thread, std::uint64_t condition);

}  // namespace kw::emulator

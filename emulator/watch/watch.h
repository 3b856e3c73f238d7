#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "emulator/execute/grid.h"
#include "runtime/device/run_checker.h"

namespace kw::emulator {

/// `shadow_bytes` bounds the memory for finding races in global memory.
std::unique_ptr<RunChecker> make_run_checker(std::vector<CheckedBuffer> buffers,
                                             std::uint64_t shadow_bytes);

/// Runs a launch, under the RunChecker that is checking on the calling thread if there is one.
void run_watched(Grid grid);

/// Tells that RunChecker of a copy or a fill that host code has made between launches.
void watch_write(std::span<const std::byte> bytes);

/// Tells it of host code's own memory before a launch. It otherwise counts as written.
void watch_own_memory(const Region& region, bool is_written);

/// As `watch_write`, for a copy from `offset` in such memory. What was not written stays so.
void watch_copy(std::span<const std::byte> to, const Region& from, std::uint64_t offset);

}  // namespace kw::emulator

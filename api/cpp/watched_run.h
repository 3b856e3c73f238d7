#pragma once

#include <span>

#include "kernwright/executable.h"

namespace kw {

/// Runs a call on copies of its inputs, with the emulator's checkers watching, as a launch does
/// not. Throws ExecutionError with their findings. `options` are those of the executable.
void run_watched(const Executable& executable, const KernelOptions& options,
                 std::span<const LaunchArgument> arguments);

}  // namespace kw

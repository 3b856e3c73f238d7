#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/device_backend.h"

namespace kw {

/// The kernels that the program launches, each once, in order of first use.
std::vector<std::string> launched_kernels(const Program& program);

/// The limit that keeps `target` from launching that shape. Empty if there is none.
std::string launch_shape_problem(const LaunchShape& shape, const Target& target);

/// Throws InputError, naming the kernel and the limit, if `target` cannot launch that shape.
void check_launch_shape(std::string_view kernel, const LaunchShape& shape, const Target& target);

/// For a driver that finds a cooperative grid too large, though the target's limits admit it.
[[noreturn]] void refuse_cooperative_grid(std::string_view kernel, const LaunchShape& shape);

/// Throws InputError unless there is one argument of the right size for each parameter.
void check_argument_sizes(std::string_view kernel, std::span<const std::size_t> arguments,
                          std::span<const std::size_t> parameters);

}  // namespace kw

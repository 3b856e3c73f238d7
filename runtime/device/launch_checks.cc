#include "runtime/device/launch_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "kernwright/error.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

std::string show(const Dim3& dim) { return fmt::format("[{}, {}, {}]", dim.x, dim.y, dim.z); }

bool within(const Dim3& dim, const Dim3& limit) {
  return dim.x <= limit.x && dim.y <= limit.y && dim.z <= limit.z;
}

bool is_empty(const Dim3& dim) { return dim.x == 0 || dim.y == 0 || dim.z == 0; }

/// The most that the device holds at once. Registers may lower it, which only a driver can tell.
std::uint64_t resident_blocks(const LaunchShape& shape, const Target& target) {
  const std::uint64_t warps = ceil_div(shape.block.volume(), target.warp_width);
  std::uint64_t per_sm = std::min<std::uint64_t>(target.blocks_per_sm,
                                                 target.threads_per_sm / target.warp_width / warps);
  if (shape.dynamic_shared_bytes != 0) {
    // Since sm_80 the system keeps some for each block.
    const std::uint64_t reserved = target.compute_capability() >= 80 ? 1024 : 0;
    per_sm = std::min(per_sm, target.shared_bytes_per_sm / (shape.dynamic_shared_bytes + reserved));
  }
  return per_sm * target.sm_count;
}

}  // namespace

std::string launch_shape_problem(const LaunchShape& shape, const Target& target) {
  const auto& [grid, block, cluster, shared_bytes, dependence, cooperative] = shape;
  if (is_empty(grid) || is_empty(block) || is_empty(cluster)) {
    return fmt::format("grid {}, block {} and cluster {} must have no extent of zero", show(grid),
                       show(block), show(cluster));
  }
  const bool cuda = target.dialect == Dialect::cuda;
  const auto threads = static_cast<std::uint32_t>(target.max_block_threads);
  const Dim3 largest_block = {threads, threads, cuda ? 64 : threads};
  if (!within(block, largest_block) || block.volume() > threads) {
    return fmt::format("block {} is beyond {} threads or {}", show(block), threads,
                       show(largest_block));
  }
  // Both count a grid's blocks in 31 bits, and HIP also its threads in 32.
  const Dim3 largest_grid = {UINT32_MAX / (cuda ? 2 : std::max(block.x, 2U)), 65535, 65535};
  if (!within(grid, largest_grid)) {
    return fmt::format("grid {} is beyond {}", show(grid), show(largest_grid));
  }
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    return fmt::format("cluster {} does not divide grid {}", show(cluster), show(grid));
  }
  if (cluster.volume() > static_cast<std::uint64_t>(target.max_cluster_blocks)) {
    return fmt::format("cluster {} is beyond {} block(s)", show(cluster),
                       target.max_cluster_blocks);
  }
  if (shared_bytes > static_cast<std::uint32_t>(target.shared_bytes_per_block)) {
    return fmt::format("{} bytes of shared memory are beyond {}", shared_bytes,
                       target.shared_bytes_per_block);
  }
  if (cooperative && grid.volume() > resident_blocks(shape, target)) {
    return fmt::format(
        "a cooperative grid must be resident at once, but it has {} blocks, and {} "
        "holds at most {} of that size",
        grid.volume(), target.name, resident_blocks(shape, target));
  }
  return "";
}

std::vector<std::string> launched_kernels(const Program& program) {
  std::vector<std::string> kernels;
  for (const Launch& launch : program.launches) {
    if (!launch.is_call && std::ranges::find(kernels, launch.kernel) == kernels.end()) {
      kernels.push_back(launch.kernel);
    }
  }
  return kernels;
}

void check_launch_shape(std::string_view kernel, const LaunchShape& shape, const Target& target) {
  if (const std::string problem = launch_shape_problem(shape, target); !problem.empty()) {
    throw InputError(fmt::format("cannot launch '{}' on {}: {}", kernel, target.arch, problem));
  }
}

void refuse_cooperative_grid(std::string_view kernel, const LaunchShape& shape) {
  throw InputError(fmt::format(
      "cannot launch '{}': a cooperative grid must be resident at once, but with the kernel's "
      "registers and shared memory the device holds fewer than its {} blocks",
      kernel, shape.grid.volume()));
}

void check_argument_sizes(std::string_view kernel, std::span<const std::size_t> arguments,
                          std::span<const std::size_t> parameters) {
  if (arguments.size() != parameters.size()) {
    throw InputError(fmt::format("kernel '{}' takes {} argument(s), but was given {}", kernel,
                                 parameters.size(), arguments.size()));
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index] != parameters[index]) {
      throw InputError(fmt::format("parameter {} of kernel '{}' has {} bytes, but was given {}",
                                   index + 1, kernel, parameters[index], arguments[index]));
    }
  }
}

}  // namespace kw

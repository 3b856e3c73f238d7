#include "emulator/state/thread.h"

#include <fmt/core.h>

#include "support/arithmetic.h"

namespace kw::emulator {

Dim3 coordinates(std::uint64_t index, const Dim3& extent) {
  return {static_cast<std::uint32_t>(index % extent.x),
          static_cast<std::uint32_t>(index / extent.x % extent.y),
          static_cast<std::uint32_t>(index / extent.x / extent.y)};
}

Dim3 cluster_counts(const LaunchShape& shape) {
  return {shape.grid.x / shape.cluster.x, shape.grid.y / shape.cluster.y,
          shape.grid.z / shape.cluster.z};
}

Dim3 block_index(const LaunchShape& shape, std::uint64_t cluster, std::uint64_t rank) {
  const Dim3& extent = shape.cluster;
  const Dim3 outer = coordinates(cluster, cluster_counts(shape));
  const Dim3 inner = coordinates(rank, extent);
  return {outer.x * extent.x + inner.x, outer.y * extent.y + inner.y, outer.z * extent.z + inner.z};
}

std::uint32_t padded_block_size(const LaunchShape& shape, const Target& target) {
  return round_up(shape.block.volume(), target.warp_width);
}

std::string describe_thread(const KernelRecord& kernel, std::uint32_t site, const Dim3& block,
                            const Dim3& thread) {
  const std::string_view source = kernel.sites[site].source;
  return fmt::format("{} (kernel '{}', block [{}, {}, {}], thread [{}, {}, {}])",
                     source.empty() ? "an unknown line" : source, kernel.name, block.x, block.y,
                     block.z, thread.x, thread.y, thread.z);
}

std::string describe_thread(const KernelRecord& kernel, const Thread& thread, std::uint32_t site) {
  const std::uint32_t* block = &thread.block->registers[static_cast<int>(Register::block_x)];
  return describe_thread(kernel, site, {block[0], block[1], block[2]},
                         {thread.get(Register::thread_x), thread.get(Register::thread_y),
                          thread.get(Register::thread_z)});
}

}  // namespace kw::emulator

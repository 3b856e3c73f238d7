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

std::string_view line_of(const KernelRecord& kernel, std::uint32_t site) {
  const std::string_view source = kernel.sites[site].source;
  return source.empty() ? "an unknown line" : source;
}

std::string doubt_waits(const KernelRecord& kernel, PassedWait first, PassedWait second) {
  if (first.site != 0 && line_of(kernel, first.site) == line_of(kernel, second.site)) second = {};
  std::string text;
  for (const auto [site, phase] : {first, second}) {
    if (site == 0) continue;
    text += fmt::format(";\ncheck the wait at {}: with parity {} it passed {}",
                        line_of(kernel, site), (phase + 1) % 2,
                        phase == 0 ? "at once" : fmt::format("after phase {}", phase - 1));
  }
  return text;
}

std::string describe_thread(const KernelRecord& kernel, std::uint32_t site, const Dim3& block,
                            const Dim3& thread) {
  return fmt::format("{} (kernel '{}', block [{}, {}, {}], thread [{}, {}, {}])",
                     line_of(kernel, site), kernel.name, block.x, block.y, block.z, thread.x,
                     thread.y, thread.z);
}

std::string describe_thread(const KernelRecord& kernel, const Thread& thread, std::uint32_t site) {
  const std::uint32_t* block = &thread.block->registers[static_cast<int>(Register::block_x)];
  return describe_thread(kernel, site, {block[0], block[1], block[2]},
                         {thread.get(Register::thread_x), thread.get(Register::thread_y),
                          thread.get(Register::thread_z)});
}

}  // namespace kw::emulator

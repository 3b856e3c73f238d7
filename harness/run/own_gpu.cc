#include "harness/run/own_gpu.h"

#include "harness/results/shard/shard.h"

namespace kw {

DeviceSpec own_gpu(const DeviceSpec& wanted, const std::optional<Target>& target) {
  const int rank = local_rank();
  if (rank == 0 || wanted.kind == DeviceKind::emulator) return wanted;
  std::vector<DeviceSpec> gpus;
  for (const DeviceListing& listing : list_devices()) {
    if (listing.kind == DeviceKind::emulator || listing.kind != wanted.kind.value_or(listing.kind))
      continue;
    for (const DeviceInfo& gpu : listing.devices) {
      const bool suits = !target || target->arch == gpu.target.arch ||
                         (target->dialect == Dialect::cuda &&
                          target->compute_capability() <= gpu.target.compute_capability());
      if (suits) gpus.push_back({gpu.kind, gpu.ordinal});
    }
    if (!gpus.empty()) return gpus[rank % gpus.size()];
  }
  return wanted;
}

}  // namespace kw

#include "emulator/execute/agents.h"

#include <bit>

#include "emulator/execute/cluster.h"

namespace kw::emulator {

Agents::Agents(Cluster& cluster)
    : cluster_(cluster),
      windows_(std::bit_cast<std::uint64_t>(cluster.team().blocks[0].cluster_window)) {}

AsyncChecker* Agents::checker() const {
  return cluster_.checker() == nullptr ? nullptr : &cluster_.checker()->async();
}

void Agents::proxy_fence(Thread& thread, Proxies proxies, std::uint64_t map) {
  Cluster::trace(thread, proxies);
  if (AsyncChecker* async = checker()) async->fence(thread, proxies, map);
}

void Agents::leave(const Block& block) {
  mbarriers_.leave(block);
  bulk_copies_.leave(block);
  if (cluster_.checker() != nullptr && cluster_.checker()->has_async() &&
      cluster_.barriers().live() == block.live) {
    checker()->end_cluster(windows_, cluster_.team().blocks.size() * kSharedWindowBytes);
  }
}

void Agents::read_tensor_map(Thread& thread, std::uint64_t address) {
  ClusterMemory& memory = cluster_.memory();
  const AccessMode mode{AccessKind::read, Space::generic, TensorMap::kAlignment, kCopies};
  if (memory.memory_at(thread, address) >= Memory::shared) {
    cluster_.fault(thread, [] { return "a copy cannot use a tensor map in shared memory"; });
  }
  memory.check_access(thread, address, sizeof(TensorMap), mode);
  const Region* region = memory.locate(thread, address, sizeof(TensorMap), mode);
  if (checker() != nullptr && region != nullptr && region->shadow != nullptr) {
    checker()->read_tensor_map(thread, memory.place_of(*region, address, sizeof(TensorMap)));
  }
}

void Agents::witness(Thread& thread, Completion& completion) const {
  if (AsyncChecker* async = checker()) async->witness(thread, completion);
}

const Block& Agents::owner(std::uint64_t address) const {
  return cluster_.team().blocks[(address - windows_) / kSharedWindowBytes];
}

void Agents::sleep(Thread& thread, Waiting reason) {
  thread.waiting = reason;
  thread.warp->at_agent |= thread.lane_bit();
  cluster_.warps().release_converged(*thread.warp);
  cluster_.sleep_while_waiting(thread);
}

void Agents::wake(Thread& thread) {
  thread.warp->at_agent &= ~thread.lane_bit();
  cluster_.release(thread);
}

}  // namespace kw::emulator

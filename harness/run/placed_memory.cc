#include "harness/run/placed_memory.h"

#include <cstdint>

namespace kw {

PlacedMemory::PlacedMemory(DeviceBackend& device, std::size_t bytes, std::size_t alignment,
                           std::size_t margin)
    : memory_(device, bytes + 2 * (margin + alignment)),
      start_(static_cast<std::byte*>(memory_.get()) + margin) {
  // On to the next odd multiple.
  if (alignment != 0)
    start_ += (alignment - reinterpret_cast<std::uintptr_t>(start_)) % (2 * alignment);
}

std::size_t timed_alignment(const Graph& graph, const Input& input) {
  return graph.implementation ? input.contract.align : 0;
}

}  // namespace kw

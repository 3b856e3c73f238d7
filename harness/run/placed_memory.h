#pragma once

#include <cstddef>

#include "ir/graph.h"
#include "runtime/device/handles.h"

namespace kw {

/// Device memory that has an alignment and no better, so that code that needs more shows it.
class PlacedMemory {
 public:
  /// An `alignment` of 0 leaves it to the device. `margin` more bytes lie on each side.
  PlacedMemory(DeviceBackend& device, std::size_t bytes, std::size_t alignment,
               std::size_t margin = 0);

  std::byte* get() const { return start_; }

 private:
  DeviceMemory memory_;
  std::byte* start_;
};

/// The alignment with which an input is timed: what its contract states for foreign code, else 0.
std::size_t timed_alignment(const Graph& graph, const Input& input);

}  // namespace kw

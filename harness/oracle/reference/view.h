#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "harness/oracle/reference/host_tensor.h"

namespace kw::reference {

/// A tensor of Intervals in memory that someone else owns. Strides may be zero or negative.
struct View {
  /// How the elements are stored.
  DType dtype = DType::f32;
  Shape shape;
  IntList strides;
  std::int64_t offset = 0;
  const std::byte* value = nullptr;
  /// Null if every element is exact.
  const std::byte* low = nullptr;
  const std::byte* high = nullptr;
};

View view_of(const HostTensor& tensor);

View broadcast(View view, const Shape& shape);

/// The result of the view op `node`. None for a reshape that strides cannot express.
std::optional<View> apply_view(const Node& node, View operand);

}  // namespace kw::reference

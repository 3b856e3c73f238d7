#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph.h"

namespace kw {

/// Where in one input's storage the terms of a reduction come from.
struct Carrier {
  std::size_t input = 0;
  DType dtype = DType::f32;
  std::int64_t offset = 0;
  IntList row_strides;
  IntList column_strides;

  bool operator==(const Carrier&) const = default;
};

/// Inputs as some reductions see them: one row of terms for each result.
struct Rows {
  Shape row_shape;
  Shape column_shape;
  /// The inputs that have an element for every term. A broadcast weight is not among them.
  std::vector<Carrier> carriers;
  std::vector<NodeId> reductions;

  std::int64_t count() const { return element_count(row_shape); }
  std::int64_t length() const { return element_count(column_shape); }
  /// Where a term is in the carrier's storage.
  std::int64_t position(const Carrier& carrier, std::int64_t row, std::int64_t column) const;
};

bool is_carrier(const std::vector<Rows>& all_rows, std::size_t input);

/// Follows each input through views and elementwise ops to the reductions of a graph that has no
/// composites, and to the ops that act as such. Those over the same rows share an entry.
std::vector<Rows> find_rows(const Graph& graph);

}  // namespace kw

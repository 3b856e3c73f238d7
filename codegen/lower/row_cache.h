#pragma once

#include <map>
#include <vector>

#include "codegen/lower/thread_map.h"

namespace kw::kir {

/// Rows that wait in shared memory between their passes. Each thread reads only what it has
/// copied, so no barrier is needed.
class RowCache {
 public:
  explicit RowCache(const ThreadMap& map) : map_(map), builder_(map.builder) {}

  /// Copies the block's share of these loads, each of whose slots is one vector, and waits for it.
  void fill(const std::vector<ValueId>& loads);

  bool holds(ValueId load) const { return arrays_.contains(load); }
  /// The vector at a slot of an iteration.
  Expr place(ValueId load, const Columns& columns, const Point& point) const;

 private:
  void start_copies(ValueId load);

  const ThreadMap& map_;
  FunctionBuilder& builder_;
  std::map<ValueId, Expr> arrays_;
};

}  // namespace kw::kir

#pragma once

#include "codegen/lower/thread_map.h"
#include "codegen/schedule/lockstep.h"

namespace kw::kir {

/// The k largest terms of each row, which its team keeps in shared memory (prelude/top.cuh). Every
/// thread of the block must make each call.
class Selector {
 public:
  Selector(const ThreadMap& map, const Reducer& reducer);

  /// `terms` is the list of an iteration's.
  void offer(const Expr& terms, const Columns& columns) const;
  /// Puts them in order, once all have been offered.
  void finish() const;
  /// Stores the values or the indices, as the result that `store` holds says.
  void store(const Store& store) const;

 private:
  std::vector<TemplateArgument> shape() const;

  const ThreadMap& map_;
  FunctionBuilder& builder_;
  Reducer reducer_;
  CandidateList layout_;
  /// What a term must beat to be among them.
  Expr floor_;
  /// The team's candidates, and their number.
  Expr list_;
  Expr count_;
};

}  // namespace kw::kir

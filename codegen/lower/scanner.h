#pragma once

#include "codegen/lower/thread_map.h"

namespace kw::kir {

/// One scan in one pass along the rows. The order is fixed, so the bits are the same on every run.
class Scanner {
 public:
  /// Declares what goes from one iteration to the next.
  Scanner(const ThreadMap& map, const Value::Scan& scan);

  /// Turns the terms of an iteration into their results. They are a list for each row slot and
  /// element. Every thread of the block must come here.
  void run(const Array& terms, const Columns& columns) const;

 private:
  /// The total of the parts of each row before this block's. `totals` are those of its chunks.
  Expr look_back(const Expr& totals) const;
  Expr total_of_first(const Expr& totals, const Expr& row, const Expr& count) const;

  const ThreadMap& map_;
  FunctionBuilder& builder_;
  Value::Scan scan_;
  /// A chunk is the columns that the `lanes_` threads of a row within one warp have.
  int lanes_;
  int chunks_;
  Array carries_;
};

/// The number of a block that waits for others: blocks draw them as they start, so that the ones it
/// waits for are running. Any other block keeps its own.
Expr block_in_order(FunctionBuilder& builder, const Group& group, const Expr& thread,
                    const Expr& block);

}  // namespace kw::kir

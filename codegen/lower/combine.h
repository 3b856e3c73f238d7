#pragma once

#include <functional>
#include <span>

#include "codegen/lower/thread_map.h"
#include "codegen/schedule/merge_order.h"

namespace kw::kir {

Expr identity_of(const Reducer& reducer);

/// Merges the states of the threads that share a row. Each state is an array by row slot and
/// element. The order is fixed, so the bits are the same on every run.
class Combiner {
 public:
  explicit Combiner(const ThreadMap& map);

  /// For the kernel's start.
  void prepare() const;

  /// Leaves each thread with the states of its block, or of its cluster. In a loop, `round` must
  /// alternate between 0 and 1, which keeps a round from overwriting what the last still reads.
  void merge(std::span<const Array> states, const Expr& round = {});

  /// Publishes the block's states. The block that comes last merges all and runs `then`.
  void merge_by_ticket(std::span<const Array> states, const std::function<void()>& then);

 private:
  void merge_along_lanes(std::span<const Array> states, const Expr& round);
  void merge_across_lanes(std::span<const Array> states);
  void merge_lanes(std::span<const Array> states, int first_bit, int end_bit) const;
  Expr gather(const std::function<Expr(Expr)>& state_at, MergeStep step, const Expr& lane) const;
  void await_peers();

  const ThreadMap& map_;
  FunctionBuilder& builder_;
  /// Blocks in the cluster.
  int peers_;
  MergeOrder order_;
  bool peers_have_started_ = false;
};

}  // namespace kw::kir

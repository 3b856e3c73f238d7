#pragma once

#include <functional>

#include "harness/correctness/fuzz/dice.h"
#include "ir/graph.h"

namespace kw {

/// An extent or a stride of an input, or an extent that an op names, that a size could stand for.
struct SizePlace {
  /// A multiple of the size's typical value.
  std::int64_t value = 0;
  std::size_t axis = 0;
  std::size_t rank = 0;
  bool is_stride = false;
};

/// Puts the size in the places that `picks` takes. Throws InputError if the ops do not allow that.
Graph with_size(const Graph& graph, const Size& size,
                const std::function<bool(const SizePlace&)>& picks);

/// The graph with some of its extents and strides made sizes, whose typical values they are. It has
/// none if no choice suits its ops.
Graph with_random_sizes(Dice& dice, const Graph& graph);

}  // namespace kw

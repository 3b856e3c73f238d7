#pragma once

#include <optional>
#include <span>

#include "ir/call.h"

// Calls with arguments that depend on sizes. Such a number is like a literal: it has no dtype until
// it meets a tensor. Integer arithmetic on it gives another extent, and any other is done in f64.
namespace kw::syntax {

bool depends_on_sizes(const Call& call);

/// For such a call.
Term apply_sized_call(GraphBuilder& builder, const OpDef& op, Call call);

/// A literal, or a plain list, where no size bears on it.
Term to_term(const Extent& extent);
Term to_term(const Extents& extents);

/// Empty unless the term is an integer, with or without sizes.
std::optional<Extent> as_extent(const Term& term);

/// The term with each size fixed at the `value` of its namesake among `sizes`, or at its own.
Term at_values(const Term& term, std::span<const Size> sizes);

}  // namespace kw::syntax

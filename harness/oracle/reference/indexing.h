#pragma once

#include <span>

#include "harness/oracle/reference/dense.h"
#include "harness/oracle/reference/error_model.h"

// The ops that move elements to other places. An index that is uncertain may be any of its range.
namespace kw::reference {

/// `take_along_axis`.
void gather(const Dense& x, const Dense& indices, std::int64_t axis, const Dense& out);

void concatenate(std::span<const Dense> parts, std::int64_t axis, const Dense& out);

/// `index_add` with a model of its sums, and `index_set` without.
void scatter(const Dense& x, const Dense& indices, const Dense& values, std::int64_t axis,
             const FoldModel* sums, const Dense& out);

}  // namespace kw::reference

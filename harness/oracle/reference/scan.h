#pragma once

#include "harness/oracle/reference/dense.h"
#include "harness/oracle/reference/error_model.h"

namespace kw::reference {

/// Each element of `out` is the model's reduction of the terms up to it, with that one's bound.
void scan(const Dense& terms, std::int64_t axis, const FoldModel& model, const Dense& out);

}  // namespace kw::reference

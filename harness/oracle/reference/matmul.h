#pragma once

#include "harness/oracle/reference/dense.h"
#include "harness/oracle/reference/error_model.h"

namespace kw::reference {

/// NumPy's `matmul`, before its result is rounded from its lane. With no model, only values.
void matmul(const Dense& a, const Dense& b, const MatmulModel* model, const Dense& out);

}  // namespace kw::reference

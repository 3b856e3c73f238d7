#include "ir/absent_ops.h"

#include <algorithm>
#include <vector>

namespace kw {

std::string_view advice_for_absent_op(std::string_view name) {
  struct Row {
    std::vector<std::string_view> names;
    std::string_view advice;
  };
  static const Row rows[] = {
      {{"top_k", "topk"}, "write values, indices = top_k(x, k), as a statement of its own"},
      {{"sort", "argsort", "median", "unique"},
       "of an axis's order it has only max, min, argmax, argmin and top_k"},
      {{"cumsum", "cumprod", "cummax"},
       "use 'cumulative_sum', 'cumulative_prod' or 'cumulative_max'"},
      {{"gather", "embedding", "index_select"}, "use 'take' or 'take_along_axis'"},
      {{"scatter", "scatter_add", "index_put", "index_copy"}, "use 'index_set' or 'index_add'"},
      {{"mm", "bmm", "dot", "einsum", "outer"}, "use 'matmul', or broadcast a product and sum it"},
      {{"cat", "concatenate", "stack"}, "use 'concat'"},
      {{"unfold", "sliding_window_view"}, "use 'windows'"},
      {{"squeeze", "unsqueeze", "expand_dims", "flatten", "view"}, "use 'reshape'"},
      {{"permute", "permute_dims", "swapaxes"}, "use 'transpose'"},
      {{"flip"}, "write slice(x, axis, step=-1)"},
      {{"clamp"}, "use 'clip'"},
      {{"std"}, "write sqrt(var(x))"},
      {{"square"}, "write x * x"},
      {{"tan"}, "write sin(x) / cos(x)"},
      {{"sinh", "cosh"}, "write it with 'exp'"},
      {{"log10", "exp10"}, "scale 'log' or 'exp' by log(10)"},
      {{"erfc"}, "write 1 - erf(x)"},
      {{"elu", "selu", "celu", "prelu", "leaky_relu"}, "write it with 'where'"},
      {{"asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh", "erfinv", "sinc", "cbrt"},
       "docs/language.md lists those that it has"},
  };
  const auto* row = std::ranges::find_if(
      rows, [&](const Row& candidate) { return std::ranges::count(candidate.names, name) != 0; });
  return row == std::end(rows) ? "" : row->advice;
}

}  // namespace kw

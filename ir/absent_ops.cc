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
      {{"sort", "argsort", "topk", "top_k", "median", "unique"},
       "of an axis's order it has only max, min, argmax and argmin"},
      {{"cumsum", "cumprod", "cummax", "cumulative_sum", "cumulative_prod", "cumulative_max"},
       "write a scan as a reduction under a mask of two iotas"},
      {{"take", "take_along_axis", "gather", "scatter", "index_add", "index_set", "embedding"},
       "compare the indices with an iota, and sum what 'where' selects"},
      {{"matmul", "mm", "bmm", "dot", "einsum", "outer"}, "broadcast a product, and sum it"},
      {{"concat", "cat", "stack", "pad"}, "select between broadcasts with 'where' and an iota"},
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

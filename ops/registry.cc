#include "ops/registry.h"

#include <algorithm>
#include <utility>

#include "ops/op_lists.h"
#include "support/check.h"

namespace kw {

const OpRegistry& builtin_ops() {
  static const OpRegistry registry = [] {
    std::vector<OpDef> ops;
    for (const auto list : {arithmetic_ops, function_ops, logic_ops, reduction_ops, view_ops,
                            composite_ops, bit_ops, indexing_ops, row_ops}) {
      for (OpDef& op : list()) ops.push_back(std::move(op));
    }
    return OpRegistry(std::move(ops));
  }();
  return registry;
}

const OpDef& builtin_op(OpCode code) {
  const std::span<const OpDef> ops = builtin_ops().all();
  const auto found = std::ranges::find(ops, code, &OpDef::code);
  check(found != ops.end() && code != OpCode::composite, "the code names one op");
  return *found;
}

}  // namespace kw

#include "ir/op_def.h"

#include <algorithm>
#include <utility>

#include "support/check.h"

namespace kw {

OpRegistry::OpRegistry(std::vector<OpDef> ops) : ops_(std::move(ops)) {
  for (const OpDef& op : ops_) {
    check(find(op.name) == &op, "each op has a name of its own");
    check(op.infer != nullptr, "each op has a type rule");
  }
}

const OpDef* OpRegistry::find(std::string_view name) const {
  const auto found = std::ranges::find(ops_, name, &OpDef::name);
  return found == ops_.end() ? nullptr : &*found;
}

const OpDef* OpRegistry::find_operator(std::string_view symbol, int operand_count) const {
  const auto found = std::ranges::find_if(ops_, [&](const OpDef& op) {
    return op.symbol == symbol && op.operand_count == operand_count;
  });
  return found == ops_.end() ? nullptr : &*found;
}

const OpDef& input_op() {
  static const OpDef op{.name = "input", .kind = OpKind::input};
  return op;
}

}  // namespace kw

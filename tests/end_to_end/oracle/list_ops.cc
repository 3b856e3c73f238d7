// Prints each op of the registry with the dtypes of operand that it takes, one op to a line.

#include <fmt/core.h>

#include <exception>
#include <vector>

#include "ir/dtype.h"
#include "ir/rules.h"
#include "kernwright/error.h"
#include "ops/registry.h"

namespace kw {
namespace {

Attribute example(AttributeKind kind, DType dtype) {
  if (kind == AttributeKind::dtype) return dtype;
  if (kind == AttributeKind::scalar) return Scalar{.dtype = dtype};
  if (kind == AttributeKind::int_list) return IntList{2};
  return std::int64_t{0};
}

bool takes(const OpDef& op, DType dtype) {
  std::vector<TensorType> operands(op.operand_count, {dtype, {2}});
  for (int i = 0; i < op.operand_count; ++i) {
    if (i < op.first_value_operand) operands[i].dtype = DType::boolean;
    if (op.is_integer_operand(i)) operands[i].dtype = DType::i32;
  }
  Attributes attributes;
  for (const AttributeDef& def : op.attributes) {
    if (def.required || def.kind == AttributeKind::dtype)
      attributes.emplace(def.name, def.name == "size" ? std::int64_t{1} : example(def.kind, dtype));
  }
  try {
    infer_type(op, operands, attributes);
  } catch (const InputError&) {
    return false;
  }
  return true;
}

}  // namespace
}  // namespace kw

int main() {
  try {
    for (const kw::OpDef& op : kw::builtin_ops().all()) {
      fmt::print("{}", op.name);
      for (const kw::DType dtype : kw::all_dtypes()) {
        if (kw::takes(op, dtype)) fmt::print(" {}", to_string(dtype));
      }
      fmt::print("\n");
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/attribute.h"
#include "ir/extent.h"
#include "ir/op_code.h"

namespace kw {

class GraphBuilder;
struct Node;
struct Meaning;  // An op's reference semantics and error budget; defined in ops/.
using NodeId = std::uint32_t;

enum class OpKind : std::uint8_t {
  input,
  /// `full` and `iota`: values with no operand. A literal is a `full` of rank 0.
  generator,
  /// Operands broadcast implicitly, by NumPy's rule.
  elementwise,
  reduction,
  view,
  /// Gathers, scatters and `concat`.
  indexing,
  scan,
  /// The two results of `top_k`.
  selection,
  /// `matmul`.
  contraction,
  /// Defined by `OpDef::expand` in terms of other ops.
  composite,
};

enum class AttributeKind : std::uint8_t {
  boolean,
  integer,
  real,
  int_list,
  /// An integer or a list of integers; stored as a list.
  axes,
  dtype,
  /// A literal that takes the type in the op's "dtype" attribute; stored as a Scalar.
  scalar,
};

struct AttributeDef {
  std::string_view name;
  AttributeKind kind = AttributeKind::integer;
  bool required = false;
  /// Printed without its name, as the shape in `reshape(x, [2, 3])` is.
  bool positional = false;
  /// It may depend on sizes.
  bool takes_sizes = false;
};

/// An elementwise op as device code, by the compute type of its last operand. `$0`, `$1` and `$2`
/// stand for the operands; names that start with `kw_` come from the prelude.
struct DeviceExpression {
  std::string_view f32 = {};
  std::string_view f64 = {};
  std::string_view integer = {};
  std::string_view boolean = {};
  /// In place of `f32` under fast math, where there is a faster way within the op's budget.
  std::string_view fast = {};
};

/// Element `i` of a view is element `offset + Σ strides[d] * i[d]` of its operand, in row-major
/// order.
struct ViewLayout {
  Extents strides;
  Extent offset = 0;
};

/// Everything that Kernwright knows about one op.
struct OpDef {
  std::string_view name;
  OpCode code = OpCode::input;
  OpKind kind = OpKind::elementwise;
  /// The operator that spells it, such as "+"; empty for an op that is only called by name.
  std::string_view symbol = {};
  int operand_count = 0;
  /// Operands from this index on share one dtype, which a literal among them takes. Those before
  /// it are bool.
  int first_value_operand = 0;
  /// A bit for each operand that is of integers, whatever the dtype of the others.
  unsigned integer_operands = 0;
  /// Its operands are written as one list, of any length.
  bool takes_list = false;
  /// The names of its operands, if they are written after the attributes.
  std::vector<std::string_view> late_operands = {};
  /// In the order that they follow the operands in a call.
  std::vector<AttributeDef> attributes = {};
  /// Gives the result's type and puts `attributes` in canonical form: defaults filled in, axes
  /// non-negative. Idempotent. Throws InputError with the cause, without a location.
  TensorType (*infer)(const OpDef& op, std::span<const TensorType> operands,
                      Attributes& attributes) = nullptr;
  /// The result's shape where sizes bear on it, for a node that `infer` has passed. Throws
  /// InputError unless that holds for all their values. Reductions need none, nor do elementwise
  /// ops and composites that just broadcast; another op without one takes no sizes.
  Extents (*extents)(const Node& node, std::span<const Extents> operands) = nullptr;
  /// Composites only. `node` gives the attributes; its own operands are another graph's.
  NodeId (*expand)(GraphBuilder& builder, std::span<const NodeId> operands,
                   const Node& node) = nullptr;
  /// Views only.
  ViewLayout (*layout)(const Node& node, const Extents& operand) = nullptr;
  /// Elementwise ops other than `cast` and `bitcast` only.
  DeviceExpression device = {};
  const Meaning* meaning = nullptr;

  bool is_integer_operand(std::size_t index) const {
    return index < 8 && (integer_operands >> index & 1) != 0;
  }
};

/// The ops of the language, found by name.
class OpRegistry {
 public:
  explicit OpRegistry(std::vector<OpDef> ops);

  /// Null if there is none.
  const OpDef* find(std::string_view name) const;
  const OpDef* find_operator(std::string_view symbol, int operand_count) const;
  std::span<const OpDef> all() const { return ops_; }

 private:
  std::vector<OpDef> ops_;
};

/// The op of every input node. It is in no registry, since no program can call it.
const OpDef& input_op();

}  // namespace kw

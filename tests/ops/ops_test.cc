#include <gmock/gmock.h>

#include "ir/rules.h"
#include "ir/syntax/parser.h"
#include "ops/expand.h"
#include "ops/meaning.h"
#include "ops/registry.h"
#include "support/files.h"

namespace kw {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Graph graph_of(const std::string& inputs, const std::string& body) {
  return parse_text("kernel k(" + inputs + ") {\n" + body + "\nreturn y\n}", builtin_ops()).at(0);
}

/// The expression's type, or the error that it draws.
std::string type_of(const std::string& inputs, const std::string& expression) {
  try {
    const Graph graph = graph_of(inputs, "y = " + expression);
    const Node& node = graph.nodes[graph.outputs[0].node];
    std::vector<TensorType> operands;
    operands.reserve(node.operands.size());
    for (const NodeId operand : node.operands) operands.push_back(graph.nodes[operand].type);
    Attributes again = node.attributes;
    EXPECT_EQ(infer_type(*node.op, operands, again), node.type) << expression;
    EXPECT_TRUE(again == node.attributes) << expression << " is not canonical";
    return to_string(node.type);
  } catch (const InputError& error) {
    return error.what();
  }
}

std::vector<std::string_view> op_names(const Graph& graph) {
  std::vector<std::string_view> names;
  names.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) names.push_back(node.op->name);
  return names;
}

struct Row {
  const char* inputs;
  const char* expression;
  const char* wanted;
};

TEST(TypeRules, GiveTheResultsType) {
  const Row rows[] = {
      {"a: f16[3, 1], b: f16[4]", "a + b", "f16[3, 4]"},
      {"a: f32[0, 1], b: f32[1, 5]", "a * b", "f32[0, 5]"},
      {"a: i8[3], b: i8[]", "a < b", "bool[3]"},
      {"c: bool[2, 1], a: u8[3]", "where(c, a, 0)", "u8[2, 3]"},
      {"a: f8e4m3[3]", "cast(a, bf16)", "bf16[3]"},
      {"a: bf16[2, 3]", "sum(a)", "bf16[]"},
      {"a: bf16[2, 3]", "sum(a, axis=[])", "bf16[2, 3]"},
      {"a: bool[2, 3]", "sum(a, axis=-1)", "i64[2]"},
      {"a: u8[2, 3]", "prod(a, axis=0, keepdims=true)", "u64[1, 3]"},
      {"a: f32[2, 3, 4]", "argmin(a, axis=[-1, 0])", "i64[3]"},
      {"a: f32[0, 3]", "max(a, axis=1)", "f32[0]"},
      {"a: i32[2, 3]", "any(a, axis=1)", "bool[2]"},
      {"a: f32[2, 3]", "var(a, correction=1)", "f32[]"},
      {"a: f8e5m2[2, 6]", "reshape(a, [-1, 4])", "f8e5m2[3, 4]"},
      {"a: f32[2, 3, 4]", "transpose(a, [-1, 0, 1])", "f32[4, 2, 3]"},
      {"a: f32[2, 3, 4]", "transpose(a)", "f32[4, 3, 2]"},
      {"a: f32[3, 1]", "broadcast_to(a, [2, 3, 5])", "f32[2, 3, 5]"},
      {"a: f32[2, 7]", "slice(a, axis=-1, start=1, step=2)", "f32[2, 3]"},
      {"a: f32[7]", "slice(a, axis=0, step=-1)", "f32[7]"},
      {"a: f32[7]", "slice(a, axis=0, start=-2, stop=-100, step=-3)", "f32[2]"},
      {"a: f32[7]", "slice(a, axis=0, start=5, stop=2)", "f32[0]"},
      {"a: f32[0]", "slice(a, axis=0, step=-1)", "f32[0]"},
      {"a: f32[7]", "slice(a, axis=0, step=9223372036854775807)", "f32[1]"},
      {"a: f32[1]", "iota([5])", "i64[5]"},
      {"a: f32[1]", "full([2, 2], 1.5, f16)", "f16[2, 2]"},
      {"a: bf16[2, 8], w: bf16[8]", "layer_norm(a, w, w)", "bf16[2, 8]"},
      {"a: f16[2, 8]", "softmax(a, axis=-1)", "f16[2, 8]"},
  };
  for (const Row& row : rows) EXPECT_EQ(type_of(row.inputs, row.expression), row.wanted);
}

TEST(TypeRules, NameTheOpAndTheOffendingValue) {
  const Row rows[] = {
      {"a: f32[3], b: f16[3]", "a + b", "'+' (add) mixes f32 and f16; cast"},
      {"a: f32[3], b: f32[2, 4]", "a * b", "cannot broadcast the shapes [3] and [2, 4]"},
      {"a: i32[3]", "a / a", "'/' (divide) takes floats, but got i32"},
      {"a: f32[3]", "a // a", "takes integers, but got f32"},
      {"a: bool[3]", "a + a", "takes integers or floats, but got bool"},
      {"a: f8e4m3[3]", "abs(a)", "'abs' cannot compute on f8e4m3"},
      {"a: f32[3]", "where(a, a, a)", "'where' needs a bool condition, but got f32[3]"},
      {"a: i32[3]", "mean(a)", "'mean' takes floats, but got i32"},
      {"a: f32[3, 4]", "sum(a, axis=-3)", "'sum' got axis -3, which is out of range for f32[3, 4]"},
      {"a: f32[3, 4]", "sum(a, axis=[1, -1])", "axis 1 repeated in [1, -1]"},
      {"a: f32[3, 0]", "argmax(a, axis=1)", "'argmax' has no result for axis 1 of f32[3, 0]"},
      {"a: f32[3]", "var(a, correction=-1)", "'correction' that is not negative"},
      {"a: f32[6]", "reshape(a, [4, -1])", "cannot arrange the 6 elements of f32[6] as [4, -1]"},
      {"a: f32[6]", "reshape(a, [-1, -1])", "only one extent of -1"},
      {"a: f32[0]", "reshape(a, [0, -1])", "cannot work out the -1"},
      {"a: f32[2, 3]", "transpose(a, [0])", "each of the 2 axes of f32[2, 3] once"},
      {"a: f32[2]", "broadcast_to(a, [3])", "cannot broadcast f32[2] to [3]"},
      {"a: f32[2]", "slice(a, axis=0, step=0)", "'slice' cannot take a step of 0"},
      {"a: f32[1]", "iota([2, 3])", "'iota' needs 'axis'"},
      {"a: f32[2, 8], w: f32[2]", "rms_norm(a, w)", "cannot broadcast f32[2] to its input"},
      {"a: f32[]", "rms_norm(a, a)", "needs a last axis"},
  };
  for (const Row& row : rows) {
    EXPECT_THAT(type_of(row.inputs, row.expression), HasSubstr(row.wanted));
  }
}

bool takes(const OpDef& op, DType dtype) {
  std::vector<TensorType> operands(op.operand_count, {dtype, {2}});
  std::fill_n(operands.begin(), op.first_value_operand, TensorType{DType::boolean, {2}});
  Attributes attributes;
  try {
    infer_type(op, operands, attributes);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

TEST(Registry, HasAMeaningAndDeviceCodeForEachDtypeThatAnOpTakes) {
  const std::string prelude = read_file("codegen/prelude/elementwise.cuh");
  for (const OpDef& op : builtin_ops().all()) {
    if (op.kind != OpKind::elementwise || !op.attributes.empty()) continue;
    int taken = 0;
    for (const DType dtype : all_dtypes()) {
      if (!takes(op, dtype)) continue;
      ++taken;
      SCOPED_TRACE(std::string(op.name) + " of " + std::string(to_string(dtype)));
      EXPECT_NE(op.meaning->function(dtype), nullptr);
      const std::string code(dtype == DType::boolean ? op.device.boolean
                             : is_integer(dtype)     ? op.device.integer
                             : dtype == DType::f64   ? op.device.f64
                                                     : op.device.f32);
      EXPECT_NE(code, "");
      for (auto at = code.find("kw_"); at != std::string::npos; at = code.find("kw_", at + 1)) {
        EXPECT_THAT(prelude, HasSubstr("//@ " + code.substr(at, code.find('(', at) - at)));
      }
    }
    EXPECT_GT(taken, 0) << op.name;
  }
}

TEST(Expand, WidensOnceAndRoundsOnce) {
  const Graph graph = expand_composites(graph_of("x: bf16[2, 8]", "y = softmax(x, axis=-1)"));
  EXPECT_THAT(op_names(graph),
              ElementsAre("input", "cast", "max", "subtract", "exp", "sum", "divide", "cast"));
  EXPECT_EQ(to_string(graph.nodes[5].type), "f32[2, 1]");
  EXPECT_EQ(to_string(graph.nodes.back().type), "bf16[2, 8]");
  EXPECT_EQ(graph.nodes.back().name, "y");
}

TEST(Expand, DropsUnneededNodesAndKeepsEveryInput) {
  const Graph graph = expand_composites(
      graph_of("unused: i8[3], x: f32[4] strides=[2] offset=1", "dead = exp(x)\ny = -x"));
  EXPECT_THAT(op_names(graph), ElementsAre("input", "input", "negative"));
  EXPECT_THAT(graph.inputs[1].strides, ElementsAre(2));
  EXPECT_EQ(graph.inputs[1].offset, 1);
}

TEST(Expand, NeedsNoWorkForAnEmptyTensor) {
  EXPECT_THAT(op_names(expand_composites(graph_of("x: f16[3, 0]", "y = softmax(x, axis=1)"))),
              ElementsAre("input"));
  EXPECT_THAT(
      op_names(expand_composites(graph_of("x: f32[0, 3], w: f32[3]", "y = rms_norm(x, -w)"))),
      ElementsAre("input", "input"));
}

}  // namespace
}  // namespace kw

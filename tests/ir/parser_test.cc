#include "ir/syntax/parser.h"

#include "ir/syntax/printer.h"
#include "kernwright/kernel.h"
#include "ops/registry.h"
#include "support/files.h"
#include "tests/ir/helpers.h"

namespace kw::ir_test {
namespace {

constexpr const char* kWithParams = R"(
param rows = 4
param cols = (rows + 3) // 2 * 5 % 11
param T = bf16
kernel k(x: T[rows, cols]) {
  y = cast(x, f32) * rows
  z = cast(y, T)
  return z
}
)";

std::string input_type(const Graph& graph) { return to_string(graph.nodes[0].type); }

TEST(Parser, FollowsPythonsPrecedence) {
  const std::pair<const char*, const char*> cases[] = {
      {"a + b * c", "add(a, multiply(b, c))"},
      {"(a + b) * c", "multiply(add(a, b), c)"},
      {"a - b - c", "subtract(subtract(a, b), c)"},
      {"a // b % c * a", "multiply(remainder(floor_divide(a, b), c), a)"},
      {"x - x / x / x", "subtract(x, divide(divide(x, x), x))"},
      {"-a // b", "floor_divide(negative(a), b)"},
      {"a - -~b", "subtract(a, negative(bitwise_invert(b)))"},
      {"a << b + c", "bitwise_left_shift(a, add(b, c))"},
      {"a & b >> c", "bitwise_and(a, bitwise_right_shift(b, c))"},
      {"a | b ^ c & a", "bitwise_or(a, bitwise_xor(b, bitwise_and(c, a)))"},
      {"a & b == c", "equal(bitwise_and(a, b), c)"},
      {"a != b | c", "not_equal(a, bitwise_or(b, c))"},
      {"(a < b) <= (a > b)", "less_equal(less(a, b), greater(a, b))"},
      {"a>=-b", "greater_equal(a, negative(b))"},
  };
  for (const auto& [text, wanted] : cases) EXPECT_EQ(tree(parse_expression(text)), wanted) << text;
}

TEST(Parser, TakesAttributesByPositionOrName) {
  const std::string wanted = "sum(x, axis=[1], keepdims=true)";
  EXPECT_EQ(tree(parse_expression("sum(x, 1, true)")), wanted);
  EXPECT_EQ(tree(parse_expression("sum(x, keepdims=True, axis=[-1])")), wanted);
  EXPECT_EQ(tree(parse_expression("sum(x, axis=[])")), "sum(x, axis=[], keepdims=false)");
  EXPECT_EQ(tree(parse_expression("full(dtype=u8, value=7, shape=[2])")),
            "full(dtype=u8, shape=[2], value=7)");
}

TEST(Parser, ReadsStridesAndOffset) {
  const Graph graph = parse_one(
      "kernel k(x: f32[4, 16] offset=1 strides=[17, 1], w: i8[2, 3], s: f64[]) { return x }");
  EXPECT_EQ(graph.inputs[0].strides, (IntList{17, 1}));
  EXPECT_EQ(storage_elements(graph, graph.inputs[0]), 1 + 3 * 17 + 16);
  EXPECT_EQ(graph.inputs[1].strides, (IntList{3, 1}));
  EXPECT_EQ(storage_elements(graph, graph.inputs[2]), 1);
}

TEST(Parser, NamesCanBeReboundAndCanHoldConstants) {
  const Graph graph = parse_one(R"(kernel k(x: f16[2, 3]) {
    eps = 1 / 4
    axes = [0, 1]
    wide = f32
    x = cast(x + eps, wide)
    y = sum(x, axis=axes)
    return y
  })");
  EXPECT_EQ(tree(graph), "sum(cast(add(x, f16:0.25), dtype=f32), axis=[0, 1], keepdims=false)");
}

TEST(Parser, AnInputDoesNotHideAParamFromLaterTypes) {
  const Graph graph = parse_one("param n = 3\nkernel k(n: f32[n], m: f32[n + 1]) { return m }");
  EXPECT_EQ(result_of(graph).type.shape, Shape{4});
}

TEST(Parser, ReadsFilesAsPeopleSaveThem) {
  const std::string clean = to_string(parse_one(
      "kernel k(x: f32[4, 8]) {\n  y = sum(x, axis=[1], keepdims=true)\n  return y\n}\n"));
  for (const char* text : {
           "\xef\xbb\xbfkernel k(x: f32[4, 8]) {\r\n\ty = sum(x, 1, true)\r\n\treturn y\r\n}\r\n",
           "kernel k(x: f32[4, 8]) {\ry = sum(x, 1, true) # note\rreturn y\r}",
           "kernel k(x:float32[4,8,],){\ny=sum(x,axis=[1,],keepdims=True,)\nreturn y,\n}",
           "# größe\n\nversion 1\nkernel k(\n x: f32[4, # rows\n 8]\n)\n{\n\n y = sum(x,\n\n 1,\n"
           " true)  \n return (\ny,\n)\n\n} # no line end",
       }) {
    EXPECT_EQ(to_string(parse_one(text)), clean) << text;
  }
}

TEST(Parser, TakesLongExpressionsAndReasonableNesting) {
  std::string chain = "x";
  for (int i = 0; i < 20000; ++i) chain += " + x";
  EXPECT_EQ(parse_expression(chain).nodes.size(), 20005U);
  EXPECT_EQ(tree(parse_expression(std::string(200, '(') + "x" + std::string(200, ')'))), "x");
}

TEST(Params, DefaultsMayUseEarlierParams) {
  EXPECT_EQ(input_type(parse_one(kWithParams)), "bf16[4, 4]");
}

TEST(Params, TheLastOverrideWinsAndReachesDependentParams) {
  const Graph graph = parse_one(kWithParams, {{{"rows", "1"}, {"T", "float16"}, {"rows", "9"}}});
  EXPECT_EQ(input_type(graph), "f16[9, 8]");
  EXPECT_EQ(tree(graph), "cast(multiply(cast(x, dtype=f32), f32:9.0), dtype=f16)");
  EXPECT_EQ(input_type(parse_one(kWithParams, {{{"cols", " 1 << 10 "}}})), "bf16[4, 1024]");
}

TEST(Params, BadOverridesNameTheCause) {
  const auto error = [](const char* name, const char* value) {
    return input_error([&] { parse_one(kWithParams, {{{name, value}}}); });
  };
  EXPECT_EQ(error("row", "1"), "there is no param 'row' in <text>; did you mean 'rows'?");
  EXPECT_TRUE(contains(error("depth", "1"), "the params are rows, cols, T"));
  for (const char* value : {"", "f32", "1.5", "64k", "1 2", "99999999999999999999"}) {
    EXPECT_TRUE(contains(error("rows", value), "<text>:2:7: error: cannot set the param 'rows'"));
  }
  EXPECT_TRUE(contains(error("T", "3"), "not a dtype"));
  EXPECT_TRUE(contains(error("T", "bfloat61"), "did you mean 'bfloat16'?"));
  EXPECT_TRUE(contains(error("rows", "-1"), "negative extent"));
}

TEST(Params, ApplyToTheFilesThatDeclareThem) {
  const ScratchFolder folder;
  const std::string paths[] = {folder.path("one.kw"), folder.path("two.kw")};
  write_file_atomically(paths[0], kWithParams);
  write_file_atomically(paths[1], "param n = 1\nkernel k(x: u8[n]) { return x }");
  const auto files = parse_files(paths, builtin_ops(), {{{"n", "5"}, {"cols", "2"}}});
  EXPECT_EQ(input_type(files.at(0).kernels.at(0)), "bf16[4, 2]");
  EXPECT_EQ(input_type(files.at(1).kernels.at(0)), "u8[5]");
  EXPECT_EQ(files[1].path, paths[1]);
  EXPECT_EQ(files[1].params, std::vector<std::string>{"n"});
  EXPECT_TRUE(contains(input_error([&] { parse_files(paths, builtin_ops(), {{{"q", "1"}}}); }),
                       "no param 'q' in any of the files"));
}

TEST(Kernel, DescribesItsSignature) {
  const Kernel kernel = load_kernels("examples/reduce.kw").back();
  EXPECT_EQ(kernel.name(), "largest_in_view");
  EXPECT_EQ(kernel.inputs().at(0), (TensorSpec{"x", {DType::f32, {40, 16}}, {17, 1}, 1, 680}));
  EXPECT_EQ(kernel.outputs().at(0), (TensorSpec{"index", {DType::i64, {16}}, {1}, 0, 16}));
  EXPECT_EQ(parse_kernels(kWithParams, {{"T", "f64"}}).at(0).outputs().at(0).type.dtype,
            DType::f64);
  EXPECT_TRUE(contains(input_error([] { load_kernels("absent.kw"); }), "cannot read 'absent.kw'"));
}

}  // namespace
}  // namespace kw::ir_test

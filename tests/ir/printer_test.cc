#include "ir/syntax/printer.h"

#include "ir/graph_builder.h"
#include "ir/verifier.h"
#include "ops/expand.h"
#include "ops/registry.h"
#include "support/files.h"
#include "tests/ir/helpers.h"

namespace kw::ir_test {
namespace {

void expect_file_round_trips(const std::string& path, std::size_t kernels) {
  const std::vector<Graph> graphs = parse_file(path, builtin_ops());
  EXPECT_EQ(graphs.size(), kernels);
  for (const Graph& graph : graphs) {
    verify_graph(graph);
    EXPECT_TRUE(round_trips(graph));
    EXPECT_TRUE(round_trips(expand_composites(graph)));
  }
}

TEST(Printer, ReductionsRoundTrip) { expect_file_round_trips("examples/reductions.kw", 36); }
TEST(Printer, WorkloadsRoundTrip) { expect_file_round_trips("benchmarks/workloads.kw", 33); }

TEST(Printer, TheManualsExamplesRoundTrip) {
  const std::string manual = read_file("docs/language.md");
  const std::string fence = "```kw\n";
  int examples = 0;
  for (std::size_t at = manual.find(fence); at != std::string::npos; at = manual.find(fence, at)) {
    at += fence.size();
    EXPECT_TRUE(round_trips(parse_one(manual.substr(at, manual.find("```", at) - at))));
    ++examples;
  }
  EXPECT_GT(examples, 0);
}

TEST(Printer, WritesOneOpToALine) {
  const Graph graph = parse_one(R"(param n = 16
    kernel k(x: f16[4, n] strides=[n + 1, 1] offset=1, w: f32[n]) {
      v = cast(x, f32)
      y = -mean(v * w - -0.5, -1)
      return y, v
    })");
  EXPECT_EQ(to_string(graph), R"(kernel k(x: f16[4, 16] strides=[17, 1] offset=1, w: f32[16]) {
  v = cast(x, f32)
  t0 = v * w
  t1 = t0 - -0.5
  t2 = mean(t1, axis=[1], keepdims=false)
  y = -t2
  return y, v
}
)");
}

TEST(Printer, ConstantsKeepTheirTypes) {
  for (const char* expression :
       {"cast(1, f16)", "cast(1, f16) + cast(2, f16)", "-cast(1, u8)", "cast(cast(0.1, bf16), f64)",
        "where(p, cast(1, i8), 0)", "where(p, true, false)", "where(true, x, -inf)", "true",
        "sum(cast(3, i16))", "broadcast_to(cast(nan, f8e4m3), [2])", "clip(0, x, 1)",
        "layer_norm(x, 1, 0, eps=1e-12)", "full([2], -0.0, f32)", "-1 // a"}) {
    EXPECT_TRUE(round_trips(parse_expression(expression))) << expression;
  }
}

TEST(Printer, ViewsRoundTrip) {
  for (const char* expression :
       {"slice(x, axis=1, step=-1)", "slice(x, -1, 6, 0, -4)", "slice(x, 0, 3, 1)", "transpose(x)",
        "reshape(x, [-1, 2])", "iota([2, 3], axis=-1, dtype=f16)"}) {
    EXPECT_TRUE(round_trips(parse_expression(expression))) << expression;
  }
}

TEST(Printer, AwkwardNamesStayDistinct) {
  EXPECT_TRUE(round_trips(parse_one(R"(
    kernel kernel(int: f32[2], max: f32[2], threadIdx: f32[2], f32: f16[2], t0: f32[2]) {
      float4 = max(max * int + threadIdx) + cast(f32, f32)
      t1 = float4 * t0
      int = t1 + 1
      into = int
      t1 = -int
      param = t1
      copy = t0
      return into, t1, param, copy, t0, float4
    })")));
}

TEST(Printer, NamesValuesThatHaveNoNameOrASharedOne) {
  GraphBuilder builder("k", builtin_ops());
  const NodeId two = builder.constant(Scalar::from_int(DType::i32, 2));
  builder.constant(Scalar::from_int(DType::u8, 9));
  const NodeId x = builder.input("x", {DType::i32, {3}});
  const NodeId first = builder.apply("add", {x, two});
  const NodeId second = builder.apply("multiply", {first, two});
  builder.set_name(first, "y");
  builder.set_name(second, "x");
  builder.output("y", second);
  builder.output("two", two);
  EXPECT_TRUE(round_trips(std::move(builder).finish()));
}

}  // namespace
}  // namespace kw::ir_test

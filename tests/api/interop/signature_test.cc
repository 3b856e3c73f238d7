// Inputs passed by value and results in place, as text and in the builder.

#include <gmock/gmock.h>

#include <array>

#include "harness/database/tuning_key.h"
#include "harness/timing/bench/bench_program.h"
#include "ir/syntax/printer.h"
#include "ir/verifier.h"
#include "kernwright/builder.h"
#include "tests/codegen/helpers.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

std::string printed(const std::string& text) {
  const Graph graph = parse_kernel(text);
  verify_graph(graph);
  const std::string once = to_string(graph);
  EXPECT_EQ(to_string(parse_kernel(once)), once);
  EXPECT_EQ(graph_digest(parse_kernel(once)), graph_digest(graph)) << once;
  return once;
}

TEST(Signature, PrintsBackAsItWasWritten) {
  const std::string text = kernel_text("p: f32[4], lr: f32", "q = p * lr", "q into p");
  EXPECT_EQ(printed(text), "kernel k(p: f32[4], lr: f32) {\n  q = p * lr\n  return q into p\n}\n");
}

TEST(Signature, AResultMayTakeTheNameOfItsInput) {
  EXPECT_THAT(
      printed(kernel_text("p: f32[4]", "old = p; p = p + 1; y = p * old", "p into p, y, old")),
      HasSubstr("return p into p, y, old"));
  printed(
      kernel_text("a: f32[4], b: f32[4]", "old0 = a; a = b; b = old0", "a into a, b into b, old0"));
  printed(kernel_text("into: f32[4]", "into = -into", "into into into"));
}

TEST(Signature, IsTheSameFromTheBuilder) {
  Builder builder("k");
  const Tensor p = builder.input("p", DType::f32, {4});
  const Tensor q = p * builder.scalar("lr", DType::f32);
  EXPECT_THROW(builder.output("q", q, q), InputError);
  builder.output("q", q, p);
  const Kernel kernel = builder.build();
  EXPECT_EQ(to_string(kernel),
            printed(kernel_text("p: f32[4], lr: f32", "q = p * lr", "q into p")));
  EXPECT_TRUE(kernel.inputs()[1].by_value);
  EXPECT_EQ(kernel.outputs()[0].into, 0);
}

TEST(Signature, RefusesWhatCannotBeWrittenInPlace) {
  const std::string inputs = "p: f32[4, 4], s: f32[4, 4] strides=[0, 1], lr: f32";
  for (const auto& [body, outputs, message] : std::vector<std::array<std::string, 3>>{
           {"y = -p", "y into pp", "'pp' is none; did you mean 'p'?"},
           {"y = -lr", "y into lr", "passed by value"},
           {"y = sum(p)", "y into p", "one is f32[] and the other f32[4, 4]"},
           {"y = cast(p, i32)", "y into p", "one is i32[4, 4]"},
           {"y = -s", "y into s", "axes overlap in memory"},
           {"y = -p; z = p + 1", "y into p, z into p", "'y' already goes there"},
           {"p = -p", "p", "with 'into'"}}) {
    EXPECT_THAT([&] { parse_kernel(kernel_text(inputs, body, outputs)); },
                testing::ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

TEST(Signature, CountsInTheTuningKeyAndInTheBytesMoved) {
  const Graph plain = parse_kernel(kernel_text("p: f32[4], lr: f32[]", "y = p * lr"));
  const Graph by_value = parse_kernel(kernel_text("p: f32[4], lr: f32", "y = p * lr"));
  const Graph in_place = parse_kernel(kernel_text("p: f32[4], lr: f32", "y = p * lr", "y into p"));
  EXPECT_NE(graph_digest(plain), graph_digest(by_value));
  EXPECT_NE(graph_digest(by_value), graph_digest(in_place));
  EXPECT_EQ(bytes_moved(plain), 36);
  EXPECT_EQ(bytes_moved(in_place), 32);
}

}  // namespace
}  // namespace kw::test

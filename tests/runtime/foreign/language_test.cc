#include <gmock/gmock.h>

#include "ir/implementation.h"
#include "kernwright/kernel.h"

namespace kw {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Kernel parse_block(const std::string& statements, const Params& params = {}) {
  return parse_kernels(
             "param n = 6\nparam T = bf16\nkernel k(x: f32[n]) {\n  y = x + x\n  return y\n}\n"
             "implement k from \"/a b/c/../k.cu\" {\n" +
                 statements + "\n}\n",
             params)
      .at(0);
}

const char* const kEverything = R"kw(
  define COUNT = n * 2  # a comment
  define TYPE = T
  define SCALE = 2.0
  define TEXT = "f(\"#\\\")"
  define FLAG
  include "/headers"
  assume depth=n accumulate=f16
  assume math=fast rescales=3
  buffer partial: T[n, 2]
  fill partial = -inf
  fill y = 0
  launch first(x, partial, i32(n - 7), T(0.5), bool(true)) grid=[n, 2] block=32 shared=n * 4
  launch "ns::second<float, 4>"(partial,
                                y) block=[2, 3, 4] grid=[4] cluster=[2])kw";

TEST(Implement, ReadsEveryStatement) {
  const Kernel kernel = parse_block(kEverything, {{"n", "5"}});
  const auto& [source, buffers, launches, numerics] = *kernel.graph().implementation;
  EXPECT_EQ(source.path, "/a b/k.cu");
  std::vector<Macro::Value> values;
  values.reserve(source.macros.size());
  for (const Macro& macro : source.macros) values.push_back(macro.value);
  EXPECT_EQ(values, (std::vector<Macro::Value>{"10", DType::bf16, "2.0", R"(f("#\"))", "1"}));
  EXPECT_EQ(numerics.depth, 5);
  EXPECT_EQ(numerics.accumulator, DType::f16);
  EXPECT_TRUE(numerics.foreign);
  ASSERT_EQ(buffers.size(), 3U);
  EXPECT_EQ(buffers[2].bytes(), 20);
  EXPECT_EQ(buffers[2].fill, (Scalar{DType::bf16, 0xff80}));
  ASSERT_EQ(launches.size(), 2U);
  EXPECT_EQ(launches[0].grid, (Dim3{5, 2}));
  EXPECT_EQ(launches[0].dynamic_shared_bytes, 20U);
  EXPECT_EQ(std::get<Scalar>(launches[0].arguments[2]).to_int(), -2);
  EXPECT_EQ(launches[1].kernel, "ns::second<float, 4>");
  EXPECT_EQ(launches[1].block, (Dim3{2, 3, 4}));
  EXPECT_EQ(launches[1].cluster, Dim3{2});
}

TEST(Implement, PrintsWhatParsesBack) {
  const std::string text = to_string(parse_block(kEverything));
  EXPECT_THAT(text, HasSubstr("launch \"first\"(x, partial, i32(-1), bf16(0.5), bool(true)) "
                              "grid=[6, 2] block=[32] shared=24"));
  EXPECT_EQ(to_string(parse_kernels(text).at(0)), text);
}

TEST(Implement, NamesEachMistake) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "9:1: error: the 'implement' block has no 'launch'"},
      {"lanch k()", "8:1: error: unknown statement 'lanch'; did you mean 'launch'?"},
      {"launch k(z)", "8:10: error: unknown buffer 'z'"},
      {"launch k(17)", "a scalar with its type, as in i32(17)"},
      {"launch k(n)", "a scalar with its type"},
      {"launch k(u8(256))", "8:13: error:"},
      {"launch k<float>(x)", "goes in quotes"},
      {"launch \"k(x)", "does not end on its line"},
      {"launch k(x) grid=[1]", "expected block=[...]"},
      {"launch k(x) grid=[n - 6]", "an extent of the grid must be from 1"},
      {"launch k(x) grid=[1, 1, 1, 1]", "one, two or three extents"},
      {"launch k(x) grid=[1] grid=[1]", "'grid' is given twice"},
      {"launch k(x) blocks=[1]", "did you mean 'block'?"},
      {"fill x = 0", "cannot fill 'x', which is an input"},
      {"buffer y: f32[1]", "already a buffer named 'y'"},
      {"assume accumulate=i32", "an accumulator is"},
      {"assume math=loose", "'strict' or 'fast'"},
      {"define A\ndefine A = 2", "the macro 'A' is already defined"},
  };
  for (const auto& mistake : cases) {
    EXPECT_THAT([&] { parse_block(mistake.first); },
                ThrowsMessage<InputError>(HasSubstr(mistake.second)))
        << mistake.first;
  }
}

}  // namespace
}  // namespace kw

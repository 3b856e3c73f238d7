#include <kernwright/builder.h>

#include <limits>

#include "ir/syntax/printer.h"
#include "ir/verifier.h"
#include "ops/expand.h"
#include "tests/ir/helpers.h"

namespace kw::ir_test {
namespace {

Graph with_input(const std::string& type) {
  return parse_one("kernel k(x: " + type + ") {\n  y = cast(x, f32)\n  return y\n}\n");
}

Contract contract_of(const std::string& type) { return with_input(type).inputs[0].contract; }

TEST(Contracts, ARangeExcludesItsUpperEnd) {
  const ValueRange labels = contract_of("i64[4] range=[-1, 2 * 5]").range.value();
  EXPECT_EQ(labels.lowest, Scalar::from_int(DType::i64, -1));
  EXPECT_EQ(labels.highest, Scalar::from_int(DType::i64, 9));
  const auto highest = [](const std::string& type) {
    return contract_of(type).range.value().highest.to_double();
  };
  EXPECT_EQ(highest("f32[4] range=[0, 1]"), 1 - 0x1p-24);
  EXPECT_EQ(highest("f16[4] range=[-2, -1]"), -1 - 0x1p-10);
  EXPECT_EQ(highest("f16[4] range=[-1, 0]"), -0x1p-24);
  EXPECT_EQ(highest("f16[4] range=[0, inf]"), 65504);
  EXPECT_EQ(highest("f8e4m3[4] range=[0, inf]"), 448);
  EXPECT_EQ(highest("f8e5m2[4] range=[0, inf]"), 57344);
  EXPECT_EQ(highest("f64 range=[0, inf]"), std::numeric_limits<double>::max());
  EXPECT_EQ(highest("u8[4] range=[0, 256]"), 255);
}

TEST(Contracts, PrintAsTheyWereWrittenAndSurviveExpansion) {
  for (const std::string type : {
           "i64[4] range=[0, 10] also=[-100, -1] unique sorted align=8",
           "u64[4] range=[1, 18446744073709551616]",
           "bool[4] range=[1, 2]",
           "f32[4] strides=[2] offset=1 range=[-inf, 0.0] also=[nan, inf]",
           "bf16[2, 2] range=[0.1, inf] finite",
           "f8e4m3[4] range=[-448.0, inf]",
           "f8e5m2[4] range=[-inf, 1.0] also=[inf]",
           "f32 range=[0.0, 1.0] finite",
           "i8[5] range=[0, 4] also=[9] unique",
           "i32[0, 2] strides=[1, 0] unique",
       }) {
    const Graph graph = with_input(type);
    EXPECT_TRUE(round_trips(graph));
    EXPECT_TRUE(contains(to_string(expand_composites(graph)), "(x: " + type + ")"));
  }
}

TEST(Contracts, ContradictionsAreRefusedAtTheirLine) {
  const std::pair<std::string, std::string> cases[] = {
      {"i32[4] range=[3, 3]", "1:26: error: the range [3, 3) holds no value of i32"},
      {"f16[4] range=[1, 1.0001]", "holds no value of f16"},
      {"u8[4] range=[0, 257]", "does not fit in u8 (0 to 255)"},
      {"u8[4] range=[-1, 4]", "does not fit in u8"},
      {"f16[4] range=[0, 1e6]", "does not fit in f16, whose largest value is 65504"},
      {"i32[4] range=[0, 1.5]", "has integer ends"},
      {"f32[4] range=[0, nan]", "cannot end at nan"},
      {"f32[4] range=[0]", "a range has two ends"},
      {"u8[4] also=[-100]", "-100 is not a value of u8"},
      {"f8e4m3[4] also=[inf]", "does not fit in f8e4m3"},
      {"i32[4] finite", "1:10: error: 'finite' is for floats"},
      {"f32[4] finite also=[-inf]", "'finite' excludes -inf"},
      {"f32[4] finite range=[-inf, 0]", "'finite' excludes -inf"},
      {"f32[4] finite=true", "takes no value"},
      {"f32[4] finit", "did you mean 'finite'?"},
      {"f32[4] sorted sorted", "given twice"},
      {"i32[5] range=[0, 4] also=[2] unique", "needs 5 different values, but there are only 4"},
      {"i8[257] unique", "only 256"},
      {"i32[2, 2] strides=[0, 1] unique", "do not overlap"},
      {"i32[2, 2] strides=[1, 1] unique", "do not overlap"},
      {"i32[] sorted", "has none"},
      {"f32[4] align=2", "a power of two from 4"},
      {"f32[4] align=24", "a power of two"},
      {"f32 align=4", "passed by value"},
      {"f32 offset=1", "passed by value has no offset"},
  };
  for (const auto& refused : cases) {
    EXPECT_TRUE(contains(input_error([&] { with_input(refused.first); }), refused.second));
  }
}

TEST(Contracts, AreTheSameFromTheBuilder) {
  Builder builder("k");
  EXPECT_THROW(builder.input("x", DType::i32, {4}, {}, {.finite = true}), InputError);
  const Tensor x = builder.input("x", DType::i32, {4}, {},
                                 {.range = {{0, 9}}, .also = {-1}, .unique = true, .align = 4});
  builder.output("y", cast(x, DType::f32));
  EXPECT_EQ(to_string(builder.build()),
            to_string(with_input("i32[4] range=[0, 9] also=[-1] unique align=4")));
}

TEST(Contracts, AreCheckedByTheVerifier) {
  Graph graph = with_input("i32[4] range=[0, 9]");
  graph.inputs[0].contract.range->highest = Scalar::from_int(DType::i32, -1);
  EXPECT_ANY_THROW(verify_graph(graph));
}

TEST(AbsentOps, AreNotTakenForMisspellings) {
  const auto error = [](const char* call) { return input_error([&] { parse_expression(call); }); };
  EXPECT_TRUE(contains(error("sort(x)"), "the language has no op 'sort'"));
  EXPECT_FALSE(contains(error("sort(x)"), "sqrt"));
  EXPECT_TRUE(contains(error("sqtr(x)"), "did you mean 'sqrt'?"));
}

}  // namespace
}  // namespace kw::ir_test

#include <cmath>
#include <numbers>

#include "tests/harness/reference/example.h"

namespace kw::test {
namespace {

struct Row {
  std::string signature;
  std::string body;
  std::vector<Values> inputs;
  Values wanted;
};

/// The reference must give each row's values, and admit them.
void expect_values(const std::vector<Row>& rows, double tolerance = 0) {
  for (const Row& row : rows) {
    SCOPED_TRACE(row.signature + ": " + row.body);
    const Example example(row.signature, row.body, row.inputs);
    EXPECT_TRUE(holds(example.evaluate(), row.wanted, tolerance));
    EXPECT_TRUE(example.admits(row.wanted));
  }
}

Values counting(std::int64_t count) {
  return Values::generate(count, [](std::int64_t i) { return static_cast<double>(i); });
}

constexpr double kI32Min = -2147483648.0;
constexpr double kI32Max = 2147483647.0;

TEST(ReferenceValues, Integers) {
  expect_values({
      {"a: i32[2], b: i32[2]", "a // b", {{-9, 9}, {4, -4}}, {-3, -3}},
      {"a: i32[2], b: i32[2]", "a % b", {{-9, 9}, {4, -4}}, {3, -3}},
      {"a: i32[2], b: i32[2]", "a // b", {{kI32Min, 5}, {-1, 0}}, {kI32Min, 0}},
      {"a: i64[2], b: i64[2]", "a // b", {{-kInf, 5}, {-1, 0}}, {-kInf, 0}},
      {"a: i64[2], b: i64[2]", "a % b", {{-kInf, 5}, {-1, 0}}, {0, 0}},
      {"a: u64[1]", "a // 2 == 9223372036854775807", {{kInf}}, {1}},
      {"a: i8[3]", "a + a", {{100, -128, 3}}, {-56, 0, 6}},
      {"a: u8[2]", "-a", {{1, 0}}, {255, 0}},
      {"a: i8[3]", "abs(a)", {{-128, -3, 4}}, {-128, 3, 4}},
      {"a: i16[3]", "sign(a)", {{-7, 0, 9}}, {-1, 0, 1}},
      {"a: i8[4]", "3 << a", {{6, 8, -1, 100}}, {-64, 0, 0, 0}},
      {"a: i8[4]", "-128 >> a", {{6, 8, -1, 100}}, {-2, -1, -1, -1}},
      {"a: u64[2], b: u64[2]", "a >> b", {{kInf}, {63, 64}}, {1, 0}},
      {"a: i32[4], b: i32[4]", "pow(a, b)", {{3, -1, 2, 0}, {4, -3, -1, 0}}, {81, -1, 0, 1}},
      {"a: bool[2]", "~a", {{0, 1}}, {1, 0}},
      {"a: u8[1]", "~a ^ 3 | 8 & a", {{12}}, {248}},
  });
}

TEST(ReferenceValues, Casts) {
  expect_values({
      {"x: f32[5]",
       "cast(x, i32)",
       {{kNan, kInf, -kInf, 3e9, -1.9}},
       {0, kI32Max, kI32Min, kI32Max, -1}},
      {"x: f32[3]", "cast(x, u8)", {{-1, 255.9, 300}}, {0, 255, 255}},
      {"x: f32[3]", "cast(x, f8e4m3)", {{464, 465, kInf}}, {448}},
      {"x: f32[4]", "cast(x, bool)", {{0.0, -0.0, kNan, 0.1}}, {0, 0, 1, 1}},
      {"x: i32[2]", "cast(x, bool)", {{256, 0}}, {1, 0}},
      {"x: i32[2]", "cast(x, u8)", {{257, -1}}, {1, 255}},
      // Each of these lands on a tie if it is rounded to f32 first.
      {"x: f64[1]", "cast(x, bf16)", {{1 + 0x1p-8 + 0x1p-40}}, {1 + 0x1p-7}},
      {"x: i64[1]", "cast(x, bf16)", {{0x1p40 + 0x1p32 + 1}}, {0x1p40 + 0x1p33}},
      {"x: f32[3]", "cast(x, bf16)", {{1 + 0x1p-8, 1 + 0x3p-8, 3.4e38}}, {1, 1 + 0x1p-6, kInf}},
  });
}

TEST(ReferenceValues, FloatOps) {
  expect_values({
      {"x: f16[1]", "x + 1 + 1", {{2048}}, {2048}},
      {"x: f32[1]", "x * x - (1 + 0.00048828125)", {{1 + 0x1p-12}}, {0}},
      {"x: f32[1]", "fma(x, x, -1.00048828125)", {{1 + 0x1p-12}}, {0x1p-24}},
      {"x: f32[4]", "round(x)", {{0.5, 1.5, 2.5, -2.6}}, {0, 2, 2, -3}},
      {"x: f32[3]", "1 / maximum(x, -0.0)", {{0.0, -0.0, kNan}}, {kInf, -kInf, kNan}},
      {"x: f64[3]", "1 / minimum(0.0, x)", {{0.0, -0.0, kNan}}, {kInf, -kInf, kNan}},
      {"x: f32[4]", "clip(x, 1, 2)", {{0, 1.5, 3, kNan}}, {1, 1.5, 2, kNan}},
      {"x: f32[3]", "where(isnan(x), 7, sign(x))", {{kNan, -3, 0}}, {7, -1, 0}},
  });
}

TEST(ReferenceValues, FunctionsAndComposites) {
  const double e = std::numbers::e;
  expect_values(
      {
          {"x: f32[2]", "sigmoid(x)", {{1, -200}}, {e / (1 + e), 0}},
          {"x: f32[1]", "silu(x)", {{2}}, {1.7615941559557649}},
          {"x: f32[2]", "gelu(x)", {{1, -1}}, {0.8413447460685429, -0.15865525393145707}},
          {"x: i8[2]", "relu(x)", {{-3, 4}}, {0, 4}},
          {"x: f64[2]", "log_softmax(x)", {{0, 0}}, {-std::numbers::ln2}},
          {"x: f32[2], w: f32[2]", "layer_norm(x, w, w, eps=0)", {{1, 3}, {2, 5}}, {0, 10}},
          {"x: f32[2], w: f32[2]", "rms_norm(x, w, eps=3.5)", {{3, 4}, {1, 2}}, {0.75, 2}},
          {"x: f32[2]", "logsumexp(x)", {{1000, 1000}}, {1000 + std::numbers::ln2}},
      },
      3e-7);
}

TEST(ReferenceValues, HardReductions) {
  expect_values({
      {"x: f32[3]", "max(x)", {{1, kNan, 3}}, {kNan}},
      {"x: f32[4]", "argmax(x)", {{kInf, kNan, 3, kNan}}, {1}},
      {"x: f32[70000]", "argmin(x)", {Values{1}.set(40000, kNan).set(69999, kNan)}, {40000}},
      {"x: f32[70000]", "argmax(x)", {Values{1}.set(2048, 2).set(60000, 2)}, {2048}},
      {"x: f32[2]", "argmax(x)", {{-0.0, 0.0}}, {0}},
      {"x: f32[5]", "min(x)", {{kInf}}, {kInf}},
      {"x: f32[5]", "argmin(x)", {{kInf}}, {0}},
      {"x: u64[2]", "argmax(x)", {{1, kInf}}, {1}},
      {"x: f32[3]", "max(x)", {{-3, -1, -2}}, {-1}},
      {"x: bf16[4096]", "sum(x)", {{1}}, {4096}},
      {"x: f16[1024]", "mean(x)", {{100}}, {100}},
      {"x: f32[33554432, 2] strides=[0, 1]", "sum(x, axis=0)", {{1}}, {0x1p25}},
      {"x: f64[3]", "sum(x)", {{1e30, 1, -1e30}}, {1}},
      {"x: f32[4]", "var(100000 + x)", {counting(4)}, {1.25}},
      {"x: f32[3]", "var(x, correction=1)", {{1, 2, 6}}, {7}},
      {"x: f32[2, 2]", "var(x, axis=1)", {{1, kInf, kNan, 1}}, {kNan}},
      {"x: f32[3, 2]", "mean(x, axis=1)", {{1, kInf, -kInf, 1, kInf, -kInf}}, {kInf, -kInf, kNan}},
      {"x: bool[512]", "sum(x)", {{1}}, {512}},
      {"x: i8[3]", "prod(x)", {{-100, 100, 100}}, {-1000000}},
      {"x: f32[3, 2]", "prod(x, axis=1)", {{0, kInf, -2, kInf, -3, 5}}, {kNan, -kInf, -15}},
      {"x: f32[2, 2]", "all(x, axis=1)", {{1, kNan, 1, -0.0}}, {1, 0}},
      {"x: i8[2, 2]", "any(x, axis=0)", {{0, 0, 0, -1}}, {0, 1}},
      {"x: f32[3, 2]",
       "logsumexp(x, axis=1)",
       {{-kInf, -kInf, kInf, kInf, kInf, kNan}},
       {-kInf, kInf, kNan}},
      {"x: f32[4096]", "softmax(x)", {Values{-kInf}.set(4095, 0)}, Values{0}.set(4095, 1)},
      {"x: f32[3]", "softmax(x)", {{-kInf}}, {kNan}},
      {"x: f32[2]", "softmax(x * 1e14)", {{3, 1}}, {1, 0}},
      {"x: f32[130, 1, 1, 3]", "sum(x, axis=-1)", {{1}}, {3}},
      {"x: f32[2, 2]", "sum(x, axis=-1, keepdims=true)", {{1, 2, 3, 4}}, {3, 7}},
  });
}

TEST(ReferenceValues, EmptyReductions) {
  const std::pair<std::string, double> identities[] = {
      {"sum", 0}, {"prod", 1}, {"mean", kNan},      {"var", kNan},
      {"all", 1}, {"any", 0},  {"logsumexp", -kInf}};
  for (const auto& [op, identity] : identities) {
    expect_values({{"x: f32[3, 0]", op + "(x, axis=1)", {counting(0)}, {identity}}});
    EXPECT_EQ(Example("x: f32[0, 3]", op + "(x, axis=1)", {counting(0)}).evaluate().shape(),
              Shape{0});
  }
}

TEST(ReferenceValues, Views) {
  expect_values({
      {"x: i32[2, 3]", "transpose(x)", {counting(6)}, {0, 3, 1, 4, 2, 5}},
      {"x: i32[2, 3]", "reshape(transpose(x + 1), [6])", {counting(6)}, {1, 4, 2, 5, 3, 6}},
      {"x: f16[7]", "slice(x, axis=0, start=-2, step=-2)", {counting(7)}, {5, 3, 1}},
      {"x: f8e5m2[2, 1]", "broadcast_to(x, [2, 2])", {{1, 2}}, {1, 1, 2, 2}},
      {"x: f32[2, 3] strides=[7, 2] offset=1", "reshape(x, [3, 2])", {counting(6)}, counting(6)},
      {"x: i8[2, 1]", "x * iota([2, 3], axis=1, dtype=i8)", {{1, 2}}, {0, 1, 2, 0, 2, 4}},
      {"x: f32[1]", "sum(full([5000], 2, f32))", {{0}}, {10000}},
      {"x: f32[2, 2, 2]", "argmax(x, axis=[0, 2])", {{0, 1, 9, 3, 4, 5, 6, 7}}, {3, 0}},
  });
}

TEST(ReferenceValues, SumsOverEverySetOfAxesMatchAPlainLoop) {
  const Shape shape{37, 3, 1, 70, 11};
  const std::int64_t count = element_count(shape);
  const Values terms =
      Values::generate(count, [](std::int64_t i) { return static_cast<double>(i * i % 1009); });
  for (unsigned reduced = 0; reduced < 1U << shape.size(); ++reduced) {
    IntList axes;
    Shape kept = shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if ((reduced >> axis & 1) == 0) continue;
      axes.push_back(static_cast<std::int64_t>(axis));
      kept[axis] = 1;
    }
    std::vector<double> sums(element_count(kept));
    for (std::int64_t i = 0; i < count; ++i) {
      const IntList index = unflatten(i, shape);
      std::int64_t position = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        position = position * kept[axis] + index[axis] % kept[axis];
      }
      sums[position] += static_cast<double>(i * i % 1009);
    }
    expect_values({{"x: i32[37, 3, 1, 70, 11] strides=[2600, 800, 5, 11, 1] offset=3",
                    "sum(x, axis=" + format_list(axes) + ")",
                    {terms},
                    sums}});
  }
}

}  // namespace
}  // namespace kw::test

#include "kernwright/builder.h"

#include <cmath>
#include <set>

#include "ops/registry.h"
#include "tests/ir/helpers.h"

namespace kw::ir_test {
namespace {

static_assert(!std::is_convertible_v<bool, Axes>, "sum(x, true) must not mean axis 1");
static_assert(!std::is_convertible_v<const char*, Operand>);
static_assert(!std::is_convertible_v<DType, Operand>);

/// Has the inputs of parse_expression.
class BuilderTest : public testing::Test {
 protected:
  using Cases = std::vector<std::pair<Tensor, const char*>>;

  /// Gives the ops that the cases end in.
  std::set<std::string_view> expect_same_as_text(const Cases& cases) {
    for (std::size_t i = 0; i < cases.size(); ++i) {
      builder.output("y" + std::to_string(i), cases[i].first);
    }
    Graph graph = builder.build().graph();
    EXPECT_TRUE(round_trips(graph));
    std::set<std::string_view> ops;
    for (const auto& [tensor, text] : cases) {
      const Graph parsed = parse_expression(text);
      EXPECT_EQ(tree(graph), tree(parsed)) << text;
      EXPECT_EQ(to_string(tensor.type()), to_string(result_of(parsed).type)) << text;
      ops.insert(result_of(graph).op->name);
      graph.outputs.erase(graph.outputs.begin());
    }
    return ops;
  }

  Builder builder{"k"};
  Tensor x = builder.input("x", DType::f32, {4, 8});
  Tensor a = builder.input("a", DType::i32, {8});
  Tensor b = builder.input("b", DType::i32, {8});
  Tensor p = builder.input("p", DType::boolean, {8});
};

#define SAME(expression) {expression, #expression}

TEST_F(BuilderTest, EveryOpMatchesItsText) {
  const auto ops = expect_same_as_text({
      // clang-format off
      SAME(-x), SAME(~a), SAME(a + b), SAME(a - b), SAME(a * b), SAME(2 / x), SAME(a % b),
      SAME(a & b), SAME(a | b), SAME(a ^ b), SAME(a << b), SAME(a >> b), SAME(a < b), SAME(a <= b),
      SAME(a > b), SAME(a >= b), SAME(a == b), SAME(a != b), {floor_divide(a, b), "a // b"},
      SAME(abs(x)), SAME(sign(x)), SAME(sqrt(x)), SAME(rsqrt(x)), SAME(exp(x)), SAME(exp2(x)),
      SAME(expm1(x)), SAME(log(x)), SAME(log2(x)), SAME(log1p(x)), SAME(sin(x)), SAME(cos(x)),
      SAME(tanh(x)), SAME(erf(x)), SAME(floor(x)), SAME(ceil(x)), SAME(trunc(x)), SAME(round(x)),
      SAME(isnan(x)), SAME(isinf(x)), SAME(isfinite(x)), SAME(maximum(x, 0)), SAME(minimum(a, b)),
      SAME(pow(2, x)), SAME(fma(x, 2, 3)), SAME(where(p, a, 0)), SAME(clip(x, -1, 1)),
      SAME(sum(x)), SAME(prod(x, 0)), SAME(max(x, -1)), SAME(min(x, 1)), SAME(mean(x, 0)),
      SAME(all(p)), SAME(any(p)), SAME(argmax(x)), SAME(argmin(x, 1)), SAME(logsumexp(x, 1)),
      SAME(transpose(x)), SAME(relu(x)), SAME(sigmoid(x)), SAME(silu(x)), SAME(gelu(x)),
      SAME(softmax(x, -1)), SAME(log_softmax(x, 0)), SAME(layer_norm(x, 2, 3, 1e-3)),
      SAME(rms_norm(x, x)),
      SAME(windows(x, 1, 3, 2)), SAME(take(x, a, 0)), SAME(take(x, 2, -1)), SAME(matmul(a, b)),
      SAME(take_along_axis(a, b, 0)), SAME(index_add(a, b, a, 0)), SAME(index_set(p, b, p, 0)),
      SAME(cumulative_sum(x, 0)), SAME(cumulative_prod(a, 0)), SAME(cumulative_max(x, -1)),
      // clang-format on
      {cast(x, DType::bf16), "cast(x, bf16)"},
      {bitcast(x, DType::u32), "bitcast(x, u32)"},
      {philox(1, cast(a, DType::u64)), "philox(1, cast(a, u64))"},
      {builder.random_bits({2, 8}, 7, a), "random_bits([2, 8], seed=7, offset=a)"},
      {concat({a, b, a}, -1), "concat([a, b, a], axis=0)"},
      {pad(x, {0, 1}, {2, 0}, 0.5), "pad(x, [0, 1], [2, 0], value=0.5)"},
      {top_k(x, 3).values, "top_k_values(x, 3)"},
      {top_k(x, 3).indices, "top_k_indices(x, k=3)"},
      {var(x, {0, 1}, KeepDims::yes, 1), "var(x, axis=[0, 1], keepdims=true, correction=1)"},
      {sum(x, {}), "sum(x, axis=[])"},
      {sum(x, {0}), "sum(x, axis=0)"},
      {reshape(x, {2, -1}), "reshape(x, [2, 16])"},
      {transpose(x, {0, 1}), "transpose(x, [0, 1])"},
      {broadcast_to(a, {3, 8}), "broadcast_to(a, [3, 8])"},
      {slice(x, 1, {.start = 1, .stop = -1}), "slice(x, axis=1, start=1, stop=-1)"},
      {slice(x, 0, {.step = -2}), "slice(x, axis=0, step=-2)"},
      {builder.full({2}, 0.1, DType::f16), "full([2], 0.1, f16)"},
      {builder.iota({2, 3}, 1, DType::u8), "iota([2, 3], axis=1, dtype=u8)"},
  });
  for (const OpDef& op : builtin_ops().all()) EXPECT_TRUE(ops.contains(op.name)) << op.name;
}

TEST_F(BuilderTest, LiteralsBehaveAsInText) {
  expect_same_as_text({
      SAME(0.1 * x - -0.0),
      SAME(p & true),
      {x + 0.5F, "x + 0.5"},
      {maximum(x, -INFINITY), "maximum(x, -inf)"},
      {cast(a, DType::u64) + UINT64_MAX, "cast(a, u64) + 18446744073709551615"},
      {cast(a, DType::i64) + INT64_MIN, "cast(a, i64) + -9223372036854775808"},
      {x + ((std::int64_t{1} << 60) + (std::int64_t{1} << 36) + 1),
       "x + ((1 << 60) + (1 << 36) + 1)"},
      {where(p, builder.cast(-1.9, DType::i8), 0), "where(p, cast(-1.9, i8), 0)"},
  });
  EXPECT_TRUE(contains(input_error([&] { a * 0.5; }), "the float 0.5 cannot be i32"));
  EXPECT_TRUE(contains(input_error([&] { a + UINT32_MAX; }), "does not fit in i32"));
  EXPECT_TRUE(contains(input_error([&] { where(p, 1, 0); }), "no tensor to take its type from"));
  EXPECT_TRUE(contains(input_error([] { maximum(1, 2); }), "only literals"));
}

TEST_F(BuilderTest, MistakesThrowAndLeaveItUsable) {
  Builder other("other");
  const Tensor foreign = other.input("x", DType::f32, {8});
  EXPECT_TRUE(contains(input_error([&] { x + foreign; }), "another builder"));
  EXPECT_TRUE(contains(input_error([&] { builder.output("y", foreign); }), "another builder"));
  EXPECT_TRUE(contains(input_error([&] { x + Tensor(); }), "is empty"));
  EXPECT_TRUE(contains(input_error([] { sum(Tensor()); }), "is empty"));
  EXPECT_TRUE(contains(input_error([&] { x + a; }), "cast"));
  EXPECT_TRUE(contains(input_error([&] { sum(x, 2); }), "out of range"));
  EXPECT_TRUE(contains(input_error([&] { builder.output("a b", x); }), "not a name"));
  EXPECT_TRUE(contains(input_error([&] { builder.input("x", DType::u8, {}); }), "already has"));
  EXPECT_TRUE(contains(input_error([] { const Builder unnamed(""); }), "not a name"));
  EXPECT_EQ(input_error([&] { builder.build(); }), "the kernel 'k' has no output");
  expect_same_as_text({SAME(x + 1)});
}

TEST(Builder, BuildsKernelsThatOutliveItAndDoNotChange) {
  auto builder = std::make_unique<Builder>("norms");
  const Tensor x = builder->input("x", DType::f32, {4, 16}, {.strides = {{17, 1}}, .offset = 1});
  builder->output("y", sqrt(sum((x * x).named("squares"), 1)));
  const Kernel kernel = builder->build();
  builder->output("later", -x);
  builder.reset();
  EXPECT_EQ(x.shape(), (Shape{4, 16}));
  EXPECT_EQ(to_string(kernel), R"(kernel norms(x: f32[4, 16] strides=[17, 1] offset=1) {
  squares = x * x
  t0 = sum(squares, axis=[1], keepdims=false)
  y = sqrt(t0)
  return y
}
)");
}

}  // namespace
}  // namespace kw::ir_test

#include "ir/sizes.h"

#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "kernwright/builder.h"
#include "ops/registry.h"

namespace kw::ir_test {
namespace {

using testing::HasSubstr;

Graph read_sized(const std::string& text) { return parse_text(text, builtin_ops()).at(0); }

void expect_sized_refusal(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { read_sized(text); }, testing::ThrowsMessage<InputError>(HasSubstr(message)))
      << text;
}

TEST(Extent, AgreesWithIntegersForEveryValue) {
  const std::vector<Size> sizes = {make_size("a", 5, 1, 10, 1), make_size("b", 8, 0, 21, 4)};
  using Plain = std::function<std::int64_t(const IntList&)>;
  std::mt19937 random(1);
  const std::function<std::pair<Extent, Plain>(int)> draw =
      [&](int depth) -> std::pair<Extent, Plain> {
    const auto kind = depth == 0 ? random() % 3 : 3 + random() % 6;
    if (kind < 2) return {Extent(sizes[kind]), [kind](const IntList& at) { return at[kind]; }};
    const std::int64_t number = 1 + random() % 8;
    if (kind == 2) return {number, [number](const IntList&) { return number; }};
    const auto [x, f] = draw(depth - 1);
    const auto [y, g] = draw(static_cast<int>(random() % depth));
    const auto both = [f, g](auto op) -> Plain {
      return [=](const IntList& at) { return op(f(at), g(at)); };
    };
    if (kind == 3) return {x + y, both(std::plus{})};
    if (kind == 4) return {x - y, both(std::minus{})};
    if (kind == 5) return {x * y, both(std::multiplies{})};
    if (kind == 6 || y.least() < 1) return {min_of(x, y), both(std::ranges::min)};
    if (kind == 7 && x.least() >= 0) return {x % y, both(std::modulus{})};
    return {floor_quotient(x, y), both([](auto p, auto q) { return (p - (p % q + q) % q) / q; })};
  };
  for (int trial = 0; trial < 1000; ++trial) {
    const auto [extent, plain] = draw(3);
    ASSERT_EQ(extent.hint(), plain({5, 8})) << to_string(extent);
    for (IntList at = {1, 0}; at[0] < 10; ++at[0]) {
      for (at[1] = 0; at[1] < 21; at[1] += 4) {
        const std::int64_t value = plain(at);
        ASSERT_EQ(evaluate(extent, sizes, at), value) << to_string(extent);
        ASSERT_TRUE(extent.least() <= value && value <= extent.most()) << to_string(extent);
        ASSERT_TRUE(value == 0 || value % known_divisor(extent) == 0) << to_string(extent);
      }
    }
  }
}

TEST(Extent, AnswersOnlyWhatHoldsForAllValues) {
  const Extent n(make_size("n", 8, 4, 17, 4));
  EXPECT_TRUE(n / 4 * 4 == n && n % 2 == 0 && n * n - n > 0 && n != 8 && n % 8 != 0);
  EXPECT_THROW(std::ignore = n < 9, Undecided);
  EXPECT_THROW(std::ignore = std::int64_t{n}, Undecided);
}

TEST(Sizes, AQuotientIsKnownToLieWithinItsDividend) {
  for (const char* body : {"concat([-slice(x, 0, start=n // 2), slice(x, 0, stop=n // 2)], 0) + x",
                           "reshape(slice(x, 0, stop=n // 2 * 2), [n // 2, 2])",
                           "reshape(pad(x, [0], [(n + 7) // 8 * 8 - n]), [-1, 8])"}) {
    EXPECT_NO_THROW(read_sized(std::string("size n = 10\nkernel k(x: f32[n]) {\ny = ") + body +
                               "\nreturn y\n}"))
        << body;
  }
}

constexpr const char* kSizedBody = R"(
param half = n // 2
kernel k(x: f32[m, n] strides=[n + 1, 1] offset=m, label: i64[m] range=[0, n]) {
  pairs = reshape(x, [-1, half, 2])
  y = sum(pairs, axis=2) * slice(x, axis=1, start=-half) + cast(iota([half]), f32)
  return y
})";

TEST(Sizes, BindingGivesWhatParamsGive) {
  const Graph sized =
      read_sized(std::string("size m = 3\nsize n = 8 range=[2, 99] multiple=2") + kSizedBody);
  EXPECT_EQ(to_string(read_sized(to_string(sized))), to_string(sized));
  EXPECT_EQ(to_string(bind_sizes(sized, IntList{5, 14}, builtin_ops())),
            to_string(read_sized(std::string("param m = 5\nparam n = 14") + kSizedBody)));
}

TEST(Sizes, TheBuilderMeansWhatTextDoes) {
  Builder builder("k");
  const Extent n = Builder::size("n", 8, {.high = 100});
  const Tensor x = builder.input("x", DType::f32, {n, 4});
  builder.output("y", reshape(x, {4 * n}) / n);
  EXPECT_EQ(
      to_string(builder.build()),
      to_string(read_sized("size n = 8 range=[1, 100]\n"
                           "kernel k(x: f32[n, 4]) {\ny = reshape(x, [n * 4]) / n\nreturn y\n}")));
}

TEST(Sizes, WhatHoldsOnlyForSomeValuesIsRefused) {
  const auto with = [](const std::string& body) {
    return "size n = 8 range=[0, 300]\nkernel k(x: f32[n], w: f32[8], b: u8[n]) {\ny = " + body +
           "\nreturn y\n}";
  };
  expect_sized_refusal(with("x + w"), "n is not always 8");
  expect_sized_refusal(with("reshape(x, [-1, 4])"), "multiple=");
  expect_sized_refusal(with("max(x)"), "with n=0");
  expect_sized_refusal(with("b + n"), "n must fit for all sizes");
  expect_sized_refusal(with("sum(x, axis=n - n + n)"), "cannot depend on a size");
  expect_sized_refusal(with("x / (8 // n)"), "the divisor n can be zero");
  expect_sized_refusal("size n = 8 range=[1, 8]",
                       "the size 'n' is 8, but its range is from 1 to 7");
  expect_sized_refusal("size n = 8 multiple=3", "not a multiple of 3");
}

TEST(Functions, LeaveWhatTheirBodiesWould) {
  const char* const text = R"(
param eps = 0.5
function square(v) { return v * v }
function sum(v, axis=-1) { return sum(v, axis, keepdims=true) }
function norm(v, T, eps=eps) {
  r = rsqrt(sum(square(v)) + eps)
  return cast(v * r, T), r
}
kernel k(x: f32[2, 3]) {
  y, r = norm(x, T=f16)
  return y, r
})";
  EXPECT_EQ(to_string(parse_text(text, builtin_ops(), {{{"eps", "2"}}})[0]),
            to_string(read_sized("kernel k(x: f32[2, 3]) {\nr = rsqrt(sum(x * x, 1, true) + 2)\n"
                                 "y = cast(x * r, f16)\nreturn y, r\n}")));
}

TEST(Functions, NameTheirMistakes) {
  const auto with = [](const std::string& body, const std::string& call) {
    return "function f(a, b=1) {\n" + body + "\n}\nkernel k(x: f32[2]) {\ny = " + call +
           "\nreturn y\n}";
  };
  expect_sized_refusal(with("return f(a)", "f(x)"), "unknown op 'f'");
  expect_sized_refusal(with("return a + x", "f(x)"), "in the call of 'f' on line 5");
  expect_sized_refusal(with("return a", "f(b=x)"), "'f' needs 'a'");
  expect_sized_refusal(with("return a, a", "f(x)"), "returns 2 value(s), but one is wanted");
  expect_sized_refusal(with("c = a", "f(x)"), "ends without a 'return'");
}

}  // namespace
}  // namespace kw::ir_test

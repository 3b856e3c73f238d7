#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "ops/registry.h"
#include "support/files.h"
#include "support/suggest.h"
#include "tests/ir/helpers.h"

namespace kw::ir_test {
namespace {

/// A backquote in `text` marks where the error must point, and is not parsed.
struct Mistake {
  std::string text;
  std::string cause;
};

std::string parse_error(const std::string& text) {
  return input_error([&] { parse_text(text, builtin_ops()); });
}

void expect_errors(std::initializer_list<Mistake> mistakes, std::string_view before = "",
                   std::string_view after = "") {
  for (const Mistake& mistake : mistakes) {
    std::string text = fmt::format("{}{}{}", before, mistake.text, after);
    const std::string head = text.substr(0, text.find('`'));
    text.erase(head.size(), 1);
    const std::string message = parse_error(text);
    const std::string first_line = message.substr(0, message.find('\n'));
    const std::string place =
        fmt::format("<text>:{}:{}: error: ", std::ranges::count(head, '\n') + 1,
                    head.size() - head.rfind('\n'));
    EXPECT_TRUE(contains(first_line, place)) << mistake.text;
    EXPECT_TRUE(contains(first_line, mistake.cause)) << mistake.text;
  }
}

void expect_expression_errors(std::initializer_list<Mistake> mistakes) {
  expect_errors(mistakes,
                "kernel k(x: f32[4, 8], half: f16[8], n: u8[3]) {\n  y = ", "\n  return y\n}\n");
}

TEST(Diagnostics, ShowTheLineAndACaret) {
  EXPECT_EQ(parse_error("\xef\xbb\xbfkernel k(x: f32[4]) {\r\n\ty = smu(x)\r\n\treturn y\r\n}"),
            "<text>:2:6: error: unknown op 'smu'; did you mean 'sum'?\n\ty = smu(x)\n\t    ^");
  EXPECT_EQ(parse_error("\xef\xbb\xbfparam n = # größe"),
            "<text>:1:18: error: expected an expression, but found the end of the file\n"
            "param n = # größe\n                 ^");
}

TEST(Diagnostics, OfFiles) {
  expect_errors({
      {"`", "the file has no kernel"},
      {"`kernal k() {}", "did you mean 'kernel'?"},
      {"`// comment", "a comment starts with '#'"},
      {"version `2\nwho knows $", "needs version 2"},
      {"version `0", "start at 1"},
      {"version `1.5", "must be an integer"},
      {"param n = 1\n`version 1", "must be the first statement"},
      {"implement `k from \"k.cu\" {}", "there is no kernel 'k' above this line"},
      {"param n = 1\nparam `n = 2", "already defined on line 1"},
      {"param `f32 = 1", "is a dtype"},
      {"param e = `true", "a number or a dtype"},
      {"param T = `flaot32", "did you mean 'float32'?"},
      {"param rows = 1\nparam n = `row", "did you mean 'rows'?"},
      {"param n = 4 `// 0", "division by zero"},
      {"param n = 1 `2", "expected the end of the line"},
      {"kernel k(x: i8[]) { return x }\nkernel `k() {}", "already defined on line 1"},
      {"kernel `nan() {}", "reserved word"},
  });
  EXPECT_TRUE(contains(parse_error({"\xff\xfek\0", 4}), "UTF-16"));
}

TEST(Diagnostics, OfSignatures) {
  expect_errors(
      {
          {"x `f32[4]", "expected ':' and a type"},
          {"x: `f33[4]", "did you mean 'f32'?"},
          {"x: `float[4]", "did you mean 'f32'?"},
          {"x: `complex[4]", "the dtypes are bool, i8"},
          {"x: `n[4]", "expected a dtype, but 'n' is 6"},
          {"x: f32 `offset=1", "passed by value has no offset"},
          {"x: f32[`n / 2]", "'//' divides integers"},
          {"x: f32[`m]", "unknown name 'm'"},
          {"x: f32[4 `8]", "expected ']' to close the '[' at 2:16"},
          {"x: f32[`1 << 70]", "does not fit in i64"},
          {"x: `f32[-1]", "negative extent"},
          {"x: `f32[1 << 40, 1 << 40]", "too large"},
          {"x: `f32[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]", "rank 17"},
          {"`x: f32[4] strides=[1, 1]", "one stride per dimension"},
          {"`x: f32[4] strides=[-1]", "is negative"},
          {"`x: f32[4] offset=-1", "is negative"},
          {"`x: f32[4] strides=[1 << 55]", "past the limit"},
          {"x: f32[4] `stride=[1]", "did you mean 'strides'?"},
          {"x: f32[4] offset=1 `offset=2", "given twice"},
          {"x: f32[4], `x: f32[4]", "already has an input"},
      },
      "param n = 6\nkernel k(", ") { return x }");
}

TEST(Diagnostics, OfStatements) {
  expect_errors(
      {
          {"y = x\n`}", "ends without a 'return'"},
          {"y = x`", "ends without a 'return'"},
          {"return x\n`", "expected '}'"},
          {"return x\n`y = x }", "'return' ends a kernel"},
          {"`retrun x }", "did you mean 'return'?"},
          {"x `+= 1", "expected '=' after 'x'"},
          {"`true = x", "reserved word"},
          {"return `}", "an output's name"},
          {"return `sum(x) }", "assign the value first"},
          {"total = x\nreturn `totl }", "did you mean 'total'?"},
          {"y = x\nreturn x `y }", "',' between outputs"},
          {"return x, `x }", "two outputs named 'x'"},
          {"x = -x\nreturn `x }", "the name of an input"},
          {"y = 1\nreturn `y }", "cast(1, i32)"},
          {"y = [1]\nreturn `y }", "expected a tensor"},
          {"y = -x\nreturn y into `z }", "'into' takes an input"},
      },
      "kernel k(x: f32[4]) {\n");
}

TEST(Diagnostics, OfSyntaxInExpressions) {
  expect_expression_errors({
      {"x +`", "expected an expression, but found the end of the line"},
      {"sum(x\n  `z = x", "to close the '(' at 2:10"},
      {"x`)", "expected the end of the line"},
      {"x `** 2", "use pow"},
      {"x `and x", "use '&'"},
      {"`not x", "use '~'"},
      {"x`[0]", "use slice"},
      {"x`.sum()", "ops are functions"},
      {"`np.sum(x)", "drop 'np.'"},
      {"`f32(x)", "cast(x, f32)"},
      {"0 < x `< 1", "do not chain"},
      {"x `@ x", "unexpected '@'"},
      {"x `\xe2\x88\x92 1", "U+2212"},
      {"x `\xe9 1", "byte 0xe9"},
      {"x + `\\", "only inside brackets"},
      {"x * `1.0f", "without a suffix"},
      {"x * `1.2.3", "not a number"},
      {"x * `1e", "not a number"},
      {"x * `1__0", "not a number"},
      {"x * `0x", "not a number"},
  });
}

TEST(Diagnostics, OfCalls) {
  expect_expression_errors({
      {"`exp(x, x)", "takes 1 operand, but got 2"},
      {"`maximum(x)", "takes 2 operands, but got 1"},
      {"sum(x, `keepdim=true)", "did you mean 'keepdims'?"},
      {"sum(x, `dim=1)", "it takes axis, keepdims"},
      {"sum(x, 0, `axis=1)", "given twice"},
      {"sum(x, axis=0, `true)", "cannot follow"},
      {"sum(x, 0, true, `1)", "at most 3 arguments"},
      {"sum(x, axis=`(0, 1))", "square brackets"},
      {"sum(x, axis=`None)", "leave the argument out"},
      {"`sum(x, 0, 1)", "must be true or false"},
      {"`sum(x, axis=0.5)", "must be an integer or a list"},
      {"`sum(x, axis=n)", "must be a constant"},
      {"`cast(x)", "needs 'dtype'"},
      {"`cast(1)", "needs 'dtype'"},
      {"`full([2], 0.5)", "needs 'dtype'"},
      {"x `+ [1]", "but is the list [1]"},
      {"`exp(f32)", "but is the dtype f32"},
  });
}

TEST(Diagnostics, OfTypesShapesAndAxes) {
  expect_expression_errors({
      {"x * x `+ half", "cast"},
      {"x `+ cast(n, f32)", "broadcast"},
      {"x `// 2", "takes integers"},
      {"1 + `sum(x,\n axis=2)", "out of range"},
      {"`sum(x, axis=[1, -1])", "repeated"},
      {"n `* 0.5", "the float 0.5 cannot be u8"},
      {"n `+ inf", "the float inf cannot be u8"},
      {"n `+ 256", "256 does not fit in u8"},
      {"n `+ -1", "-1 does not fit in u8"},
      {"`where(n > 0, 1.0, 0.0)", "cast(1.0, f32)"},
      {"`sum(3)", "no tensor to take its type from"},
      {"x * (1.5 `% 1)", "'%' takes integers"},
      {"x * (1 `<< 200)", "too large"},
      {"x * (1 `<< -1)", "is negative"},
      {"x * `pow(3, 1000)", "too large"},
      {"x * `" + std::string(50, '9'), "too large"},
  });
}

TEST(Diagnostics, DeepNestingIsAShortErrorNotACrash) {
  for (const char* opener : {"(", "[", "-", "abs(", "1|1^1&1<<1+1*("}) {
    std::string text = "param n = ";
    for (int i = 0; i < 100000; ++i) text += opener;
    const std::string message = parse_error(text);
    EXPECT_TRUE(contains(message, "nests more than 200 deep"));
    EXPECT_LT(message.size(), 500U);
  }
}

TEST(Diagnostics, EveryDamagedFileParsesOrGivesALocatedError) {
  const std::string original = read_file("examples/reduce.kw");
  std::mt19937 random(original.size());
  int rejected = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = original;
    const std::size_t place = random() % text.size();
    if (round % 3 == 0) text.resize(place);
    if (round % 3 == 1) text[place] = static_cast<char>(random());
    if (round % 3 == 2)
      text.replace(place, random() % 6, text, random() % text.size(), random() % 6);
    const std::string message = input_error([&] {
      for (const Graph& graph : parse_text(text, builtin_ops())) EXPECT_TRUE(round_trips(graph));
    });
    if (message == "no error") continue;
    ++rejected;
    ASSERT_TRUE(message.starts_with("<text>:") && message.ends_with('^')) << message;
  }
  EXPECT_GT(rejected, 1000);
}

TEST(Suggest, OffersOnlyCloseNames) {
  const std::string_view names[] = {"sum", "mean", "x"};
  EXPECT_EQ(did_you_mean("maen", names), "; did you mean 'mean'?");
  EXPECT_EQ(did_you_mean("SUM", names), "; did you mean 'sum'?");
  EXPECT_EQ(did_you_mean("y", names), "");
  EXPECT_EQ(did_you_mean("matmul", names), "");
  EXPECT_EQ(did_you_mean("", names), "");
}

}  // namespace
}  // namespace kw::ir_test

#include <gmock/gmock.h>

#include <clocale>
#include <locale>

#include "codegen/emit/prelude.h"
#include "harness/correctness/fuzz/random_graph.h"
#include "harness/correctness/fuzz/random_schedule.h"
#include "ir/rules.h"
#include "ir/syntax/printer.h"
#include "runtime/compile/compiler.h"
#include "tests/codegen/helpers.h"

namespace kw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// How often each name that starts with "kw_" occurs outside comments.
std::map<std::string, int> count_helpers(const std::string& source) {
  std::map<std::string, int> counts;
  for (std::size_t at = 0; at < source.size(); ++at) {
    if (source.compare(at, 2, "//") == 0) at = source.find('\n', at);
    std::string name;
    while (at < source.size() && is_name_part(source[at])) name += source[at++];
    if (name.starts_with("kw_")) ++counts[name];
  }
  return counts;
}

TEST(Source, IncludesNothingAndUsesEachHelper) {
  for (int seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    const std::string text = to_string(random_graph(dice, 1 << 24, 3));
    const std::string source =
        generated(text, "", random_miniature(dice, random_target(dice))).source;
    ASSERT_THAT(source, Not(HasSubstr("#include"))) << text;
    for (const auto& [name, count] : count_helpers(source)) ASSERT_GE(count, 2) << name << source;
  }
}

TEST(Source, OfACopyHasNoHelpersForReductions) {
  const auto helpers = count_helpers(generated(kernel_text("x: f32[4096]", "y = x")).source);
  EXPECT_TRUE(helpers.contains("kw_store"));
  for (const char* name : {"kw_sum", "kw_merge_lanes", "kw_f16"})
    EXPECT_FALSE(helpers.contains(name));
}

TEST(Prelude, BringsWhatAHelperNeedsInItsOwnDialect) {
  EXPECT_EQ(prelude_for("my_kw_sum", h100()), "");
  EXPECT_THAT(prelude_for("kw_merge_lanes", h100()), HasSubstr("__shfl_xor_sync("));
  EXPECT_THAT(prelude_for("kw_merge_lanes", find_target("gfx942")), HasSubstr("__shfl_xor("));
  EXPECT_THAT(prelude_for("kw_merge_lanes", find_target("gfx942")), Not(HasSubstr("_sync")));
}

TEST(Source, IsTheSameInADecimalCommaLocale) {
  const std::string text = kernel_text("x: f32[12345, 4096], d: f64[4096]",
                                       "y = softmax(x * 1234.5, axis=1); z = d * 0.001", "y, z");
  const auto all_text = [&] { return generated(text).source + described(text); };
  const std::string in_c_locale = all_text();
  EXPECT_THAT(in_c_locale, HasSubstr("1234.5f"));
  if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) {
    GTEST_SKIP() << "the locale de_DE.UTF-8 is not installed";
  }
  std::locale::global(std::locale("de_DE.UTF-8"));
  std::string in_german;
  EXPECT_NO_THROW(in_german = all_text());
  std::locale::global(std::locale::classic());
  EXPECT_EQ(in_german, in_c_locale);
}

std::vector<std::string> kernels_beyond_32_bits() {
  return {kernel_text("x: u8[1 << 32]", "y = x + x"),
          kernel_text("x: f16[1 << 32]", "y = argmax(x)"),
          kernel_text("x: f16[1 << 20, 4099]", "y = softmax(x, axis=1)"),
          kernel_text("x: f16[1 << 16, 1 << 16]", "y = transpose(x)"),
          kernel_text("x: f32[4, 8] strides=[1 << 30, 1]", "y = sum(x, axis=0)"),
          kernel_text("x: f32[8] offset=1 << 31", "y = x + x"),
          kernel_text("x: f32[1 << 32] strides=[0]", "y = sum(x)")};
}

TEST(Positions, Have32BitsWhereTheyFit) {
  const std::string source =
      generated(kernel_text("x: f32[1 << 14, 1 << 14]", "y = sum(x, axis=1)")).source;
  EXPECT_THAT(source, HasSubstr("const int thread = "));
}

TEST(Positions, Have64BitsWhereTheyMust) {
  for (const std::string& text : kernels_beyond_32_bits()) {
    EXPECT_THAT(generated(text).source, HasSubstr("const long long thread = ")) << text;
  }
}

TEST(Positions, Of64BitsCompile) {
  for (const Target& target : {h100(), find_target("gfx90a")}) {
    const CompilerStatus status = compiler_status(target);
    if (!status.available) GTEST_SKIP() << "needs NVRTC or hipRTC: " << status.reason;
    for (const std::string& text : kernels_beyond_32_bits()) {
      const Program program = generated(text, "", target);
      EXPECT_EQ(compile_program(program).kernels.size(), program.launches.size()) << text;
    }
  }
}

TEST(KernelIr, NamesItsParametersAndTypes) {
  const std::string text =
      describe_kernel_ir(parse_kernel(kernel_text("x: f16[256]", "y = sum(x)")),
                         {.target = h100(), .schedule = only("threads=64")});
  for (const char* part :
       {"threads=64", "reads x_ptr: f16", "writes y_ptr: f16", "sum<f32>", "barrier"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

}  // namespace
}  // namespace kw::test

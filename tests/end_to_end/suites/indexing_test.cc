// Gathers, scatters, scans and selection in generated code.

#include "harness/correctness/verify/verify_program.h"
#include "kernwright/gtest.h"
#include "support/files.h"
#include "tests/end_to_end/suites/catalog.h"
#include "tests/support/device_test.h"

namespace kw::test {
namespace {

std::vector<Graph> recipes() {
  const std::string page = read_file("docs/recipes.md");
  const std::string fence = "```kw\n";
  std::vector<Graph> kernels;
  for (std::size_t at = page.find(fence); at != std::string::npos; at = page.find(fence, at)) {
    at += fence.size();
    kernels.push_back(parse_kernel(page.substr(at, page.find("```", at) - at)));
  }
  return kernels;
}

using Recipe = DeviceTest;

TEST_P(Recipe, Verifies) {
  const TestKernel recipe(find_kernel(recipes(), subject()), device());
  const StageResult result =
      verify_program(recipe.graph(), recipe.program(), device(), {.quick = is_emulated()});
  EXPECT_TRUE(result.passed()) << to_string(result);
}

INSTANTIATE_TEST_SUITE_P(, Recipe, testing::ValuesIn(on_each_device(names_of(recipes()))),
                         testing::PrintToStringParamName());

using Indexing = gtest::SubjectTest;

TEST_P(Indexing, Verifies) {
  EXPECT_THAT(GetParam(), gtest::Verifies({.quick = GetParam().place.target == "gfx942"}));
}

INSTANTIATE_TEST_SUITE_P(, Indexing,
                         testing::ValuesIn(gtest::kernels_in("tests/end_to_end/suites/indexing.kw",
                                                             gtest::every_place())),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test

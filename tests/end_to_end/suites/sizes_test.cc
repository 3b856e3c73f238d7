// Generated code at the ends of its sizes' ranges.

#include "kernwright/gtest.h"

namespace kw::test {
namespace {

using Sized = gtest::SubjectTest;

TEST_P(Sized, Verifies) { EXPECT_THAT(GetParam(), gtest::Verifies({.quick = true})); }

INSTANTIATE_TEST_SUITE_P(, Sized,
                         testing::ValuesIn(gtest::kernels_in("tests/end_to_end/suites/sizes.kw")),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test

#include <gflags/gflags.h>

#include "kernwright/gtest.h"

DEFINE_int32(answer, 0, "a flag of the user's own");

namespace kw::gtest {
namespace {

TEST(Sample, Wrong) { EXPECT_THAT(kw_file("wrong.kw"), Verifies()); }

TEST(Sample, Timed) { EXPECT_THAT(kw_file("k.kw", "twice").on({"emulator"}), ReachesBandwidth(1)); }

TEST(Sample, Golden) { EXPECT_THAT(kw_file("k.kw", "twice"), MatchesAllGoldens("g")); }

TEST(Sample, SharedGolden) {
  EXPECT_THAT(expression("x: f32[1]", "x + x", "other"), MatchesGolden("g"));
  EXPECT_THAT(expression("x: f32[1]", "-x"), MatchesGolden("g"));
  EXPECT_THAT(expression("x: f32[1]", "x * x"), MatchesGolden("g"));
}

TEST(Sample, OwnFlag) { EXPECT_EQ(FLAGS_answer, 42); }

KW_TEST_FILES(Files, "kernels");

}  // namespace
}  // namespace kw::gtest

#include "harness/correctness/golden/change.h"

#include <gmock/gmock.h>

#include <random>

#include "harness/correctness/golden/diff.h"

namespace kw::golden {
namespace {

constexpr std::string_view kGolden = R"(//kw: golden 1
//kw: input x: f32[64]
//kw: output y: f32[64]
//kw: define SCALE = "2"
//kw: launch "flip"(x, y) grid=[1] block=[64]
//kw: file flip.cu
// Reverses x.
__global__ void flip(const float* x, float* y) {
  __shared__ float tile[64];
  const int own = threadIdx.x;
  const int other = 63 - own;
  tile[own] = x[own];
  __syncthreads();
  const float value = tile[other];
  y[own] = value * SCALE + 1.0f;
}
)";

Change change_of(const std::string& from, const std::string& to) {
  std::string text(kGolden);
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  EXPECT_NE(text, kGolden) << from;
  return classify({std::string(kGolden)}, {text});
}

TEST(Classify, SortsEachKindOfEdit) {
  const struct {
    const char* from;
    const char* to;
    const char* kind;
  } edits[] = {
      {"Reverses", "Turns", "names"},
      {"63 - own", "63-own", "names"},
      {"block=[64]", "block=[64] ", "names"},
      {"own", "mine", "names"},
      {"flip", "reverse", "names"},
      {"block=[64]", "block=[32]", "schedule"},
      {"1.0f", "2.0f", "arithmetic"},
      {"value * SCALE", "value / SCALE", "arithmetic"},
      {"\"2\"", "\"3\"", "arithmetic"},
      {"tile[other]", "tile[own]", "memory"},
      {"x[own]", "x[own + 1]", "memory"},
      {"(x, y)", "(y, x)", "memory"},
      {"  __syncthreads();\n", "", "barriers"},
      {"__syncthreads", "__syncwarp", "barriers"},
      {"__syncthreads();", "if (own < 32) { __syncthreads(); }", "barriers"},
      {"__syncthreads();\n  const float value = tile[other];",
       "const float value = tile[other];\n  __syncthreads();", "barriers"},
  };
  for (const auto& [from, to, kind] : edits) {
    EXPECT_EQ(to_string(change_of(from, to).kind), kind) << from << " -> " << to;
  }
}

TEST(Classify, QuotesTheEvidence) {
  EXPECT_THAT(change_of("  __syncthreads();\n", "").evidence.at(ChangeKind::barriers),
              testing::ElementsAre("- __syncthreads();"));
  EXPECT_THAT(change_of("own", "mine").evidence.at(ChangeKind::names),
              testing::ElementsAre("own -> mine"));
}

TEST(UnifiedDiff, HasThreeLinesOfContext) {
  EXPECT_EQ(unified_diff("a", "1\n", "b", "1\n"), "");
  EXPECT_EQ(unified_diff("a", "1\n2\n3\n4\n5\n6\n", "b", "1\n2\n3\n4\nfive\n6\n"),
            "--- a\n+++ b\n@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n 6\n");
}

using Items = std::vector<std::string_view>;

std::size_t common_length(const Items& before, const Items& after) {
  std::vector table(before.size() + 1, std::vector<std::size_t>(after.size() + 1));
  for (std::size_t i = 0; i < before.size(); ++i) {
    for (std::size_t j = 0; j < after.size(); ++j) {
      table[i + 1][j + 1] =
          before[i] == after[j] ? table[i][j] + 1 : std::max(table[i][j + 1], table[i + 1][j]);
    }
  }
  return table.back().back();
}

TEST(MatchItems, FindsALongestCommonSubsequence) {
  std::mt19937 random(1);
  const auto draw = [&] {
    Items items(random() % 12);
    for (std::string_view& item : items) item = std::string_view("abc").substr(random() % 3, 1);
    return items;
  };
  for (int i = 0; i < 500; ++i) {
    const Items before = draw();
    const Items after = draw();
    const std::vector<Match> matches = match_items(before, after);
    ASSERT_EQ(matches.size(), common_length(before, after));
    Match next;
    for (const Match match : matches) {
      ASSERT_TRUE(match.before >= next.before && match.after >= next.after);
      ASSERT_EQ(before.at(match.before), after.at(match.after));
      next = {match.before + 1, match.after + 1};
    }
  }
}

}  // namespace
}  // namespace kw::golden

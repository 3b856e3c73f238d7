#include <gmock/gmock.h>

#include <set>

#include "codegen/generate.h"
#include "tests/end_to_end/mutation/mutants.h"
#include "tests/end_to_end/mutation/study.h"
#include "tests/support/kernels.h"

namespace kw::test {
namespace {

TEST(Mutants, EveryKindStillFindsItsPlaceInGeneratedSource) {
  const Graph graph = parse_kernel(
      "kernel k(x: f32[5, 1300]) {\n y = mean(x, axis=1) - max(x, axis=1)\n return y\n}");
  const Program program =
      generate(graph, {.target = find_target("sm_90"), .schedule = "map=block"});
  std::set<std::string_view> kinds;
  for (const Mutant& mutant : mutants_of(program.source)) kinds.insert(mutant.kind);
  EXPECT_THAT(kinds,
              testing::UnorderedElementsAre("barrier", "mask", "identity", "index", "limit",
                                            "accumulator", "order", "arithmetic", "statement"));
}

TEST(Mutants, ThatChangeBehaviourAreCaught) {
  int differing = 0;
  for (const Subject& subject : subjects().first(2)) {
    for (const Outcome& outcome : study(subject, 1, 0)) {
      differing += outcome.differs ? 1 : 0;
      EXPECT_TRUE(!outcome.differs || !outcome.finding.empty())
          << to_string(subject) << ", " << outcome.change;
    }
  }
  EXPECT_GE(differing, 8);
}

}  // namespace
}  // namespace kw::test

// The fuzzer's targets on fixed inputs. A parser may refuse one, but only with InputError.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/end_to_end/parsers/targets.h"

namespace kw::test {
namespace {

class Parser : public testing::TestWithParam<std::size_t> {
 protected:
  void expect_no_fault(const std::string& bytes) const {
    EXPECT_NO_THROW(target_.accepts(bytes)) << testing::PrintToString(bytes.substr(0, 2000));
  }

  const ParserTarget& target_ = parser_targets()[GetParam()];
  const std::vector<std::string> seeds_ = target_.seeds();
};

TEST_P(Parser, AcceptsItsSeedsAndSurvivesOldFindings) {
  ASSERT_FALSE(seeds_.empty());
  for (const std::string& seed : seeds_) EXPECT_NO_THROW(target_.read(seed)) << seed;
  for (const std::string& finding : target_.findings()) expect_no_fault(finding);
}

TEST_P(Parser, SurvivesSeedsThatAreCutOrDamaged) {
  const std::size_t places = 200 / seeds_.size() + 1;
  for (const std::string& seed : seeds_) {
    for (std::size_t at = 0; at < seed.size(); at += seed.size() / places + 1) {
      expect_no_fault(seed.substr(0, at));
      expect_no_fault(std::string(seed).replace(at, 1, "\xff"));
    }
  }
}

// The fuzzer's inputs are too short to exhaust a stack.
TEST_P(Parser, SurvivesDeepNesting) {
  const std::string& seed = seeds_.at(0);
  for (const char bracket : {'(', '[', '{', '<'}) {
    const std::size_t at = std::min(seed.rfind(bracket), seed.size());
    expect_no_fault(std::string(seed).insert(at, 100'000, bracket));
  }
}

INSTANTIATE_TEST_SUITE_P(, Parser, testing::Range(std::size_t{0}, parser_targets().size()),
                         [](const auto& tested) { return parser_targets()[tested.param].name; });

}  // namespace
}  // namespace kw::test

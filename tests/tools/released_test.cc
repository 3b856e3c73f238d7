// released/ has a folder for each release, with files that it wrote. Every later one opens them
// whole. Never edit them: mend the reader.

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "runtime/compile/compiler.h"
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

std::vector<std::string> releases() {
  std::vector<std::string> folders;
  for (const auto& entry : std::filesystem::directory_iterator(KW_RELEASED)) {
    if (entry.is_directory()) folders.push_back(entry.path());
  }
  return folders;
}

class Released : public ToolTest, public testing::WithParamInterface<std::string> {
 protected:
  Released() {
    std::filesystem::copy(GetParam(), folder_.path(), std::filesystem::copy_options::recursive);
  }

  nlohmann::json results_in(const std::string& name) const {
    return nlohmann::json::parse(read_file(folder_ / name)).at("results");
  }

  /// The lines after the heading.
  std::vector<nlohmann::json> entries_in(const std::string& name) const {
    std::istringstream lines(read_file(folder_ / name));
    std::vector<nlohmann::json> entries;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with('{')) entries.push_back(nlohmann::json::parse(line));
    }
    return entries;
  }
};

INSTANTIATE_TEST_SUITE_P(, Released, testing::ValuesIn(releases()));

TEST_P(Released, ResultsKeepEveryFieldThroughAMerge) {
  for (const std::string name : {"verify.json", "bench.json", "health.json"}) {
    const Outcome merged = tool(fmt::format("merge {0} --json merged-{0}", name));
    // 3 is the verdict on a run that skipped something.
    ASSERT_THAT(merged.status, testing::AnyOf(0, 3)) << merged.out << merged.err;
    EXPECT_EQ(results_in("merged-" + name), results_in(name)) << name;
  }
}

TEST_P(Released, ResultsAreReported) {
  const Outcome outcome =
      tool("report verify.json bench.json health.json --html r.html --junit r.xml");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (const char* report : {"r.html", "r.xml"}) {
    const std::string text = read_file(folder_ / report);
    for (const char* name : {"verify.json", "bench.json", "health.json"}) {
      for (const nlohmann::json& result : results_in(name)) {
        const std::string kernel = result.at("kernel");
        EXPECT_NE(text.find(kernel), std::string::npos) << kernel << " in " << report;
      }
    }
  }
}

TEST_P(Released, TimingsAreCompared) {
  const Outcome outcome = tool("compare bench.json bench.json --json compared.json");
  EXPECT_THAT(outcome.out, HasSubstr("0 slower, 0 faster")) << outcome.err;
  EXPECT_EQ(results_in("compared.json").size(), results_in("bench.json").size());
}

TEST_P(Released, EveryTunedScheduleIsUsed) {
  const std::vector<nlohmann::json> entries = entries_in("tuning.kwdb");
  ASSERT_FALSE(entries.empty());
  for (const nlohmann::json& entry : entries) {
    const std::string emit = "emit tuned.kw --target h100 --kernel " + entry.value("kernel", "");
    const Outcome found = tool(emit + " --db tuning.kwdb --stage schedule");
    EXPECT_THAT(found.out, HasSubstr("the entry in 'tuning.kwdb' is used")) << found.err;
    const Outcome given = tool(emit + " --schedule " + entry.value("schedule", ""));
    ASSERT_EQ(given.status, 0) << given.err;
    EXPECT_EQ(tool(emit + " --db tuning.kwdb").out, given.out);
  }
  ASSERT_EQ(tool("merge tuning.kwdb --db merged.kwdb").status, 0);
  EXPECT_EQ(entries_in("merged.kwdb").size(), entries.size());
}

TEST_P(Released, NoTunedScheduleIsStale) {
  const CompilerStatus compiler = compiler_status(find_target("h100"));
  if (!compiler.available) GTEST_SKIP() << compiler.reason;
  const Outcome outcome = tool("check-db tuned.kw --db tuning.kwdb");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

// Generated source may have changed since, which is for its golden to tell.
TEST_P(Released, GoldensAreRead) {
  const Outcome outcome = tool("golden small.kw --dir goldens --json goldens.json");
  const nlohmann::json results = results_in("goldens.json");
  ASSERT_EQ(results.size(), 2) << outcome.err;
  for (const nlohmann::json& result : results) {
    const bool only_differs = result.at("kernel") == "rows" && result.contains("diff");
    EXPECT_TRUE(result.at("status") == "pass" || only_differs) << result;
  }
}

TEST_P(Released, KernelsVerify) {
  const Outcome outcome = tool("verify small.kw --device emulator");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace kw::test

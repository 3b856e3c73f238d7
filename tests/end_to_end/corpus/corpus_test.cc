#include <filesystem>
#include <nlohmann/json.hpp>
#include <vector>

#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using Json = nlohmann::json;

struct Pair {
  std::string folder;
  std::string name;
  std::string target;
  std::string finding;
};

std::ostream& operator<<(std::ostream& stream, const Pair& pair) { return stream << pair.name; }

std::vector<Pair> manifest() {
  const Json listed = Json::parse(read_file(KW_CORPUS "/manifest.json"));
  std::vector<Pair> pairs;
  for (const Json& pair : listed.at("pairs")) {
    const std::string folder = pair.at("folder");
    pairs.push_back({folder, pair.at("name"), listed.at("targets").at(folder), pair.at("finding")});
  }
  return pairs;
}

TEST(Manifest, ListsEverySourceFile) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(KW_CORPUS)) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() == ".cu" || path.extension() == ".hip") files.push_back(path.stem());
  }
  std::vector<std::string> names;
  for (const Pair& pair : manifest()) names.push_back(pair.name);
  EXPECT_THAT(names, testing::UnorderedElementsAreArray(files));
}

class Corpus : public ToolTest, public testing::WithParamInterface<Pair> {
 protected:
  Outcome verify(const std::string& bug) const {
    const Pair& pair = GetParam();
    setenv("KW_CORPUS", KW_CORPUS, 1);
    return tool(R"(verify --device emulator --json - "$KW_CORPUS"/)" + pair.folder +
                "/pairs.kw --kernel " + pair.name + " --target " + pair.target +
                " --set bug=" + bug);
  }
};

TEST_P(Corpus, TheCorrectKernelPasses) {
  const Outcome outcome = verify("0");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_P(Corpus, TheBuggyKernelFailsWithItsFinding) {
  const Outcome outcome = verify("1");
  ASSERT_EQ(outcome.status, 1) << outcome.err;
  const Json report = Json::parse(outcome.out);
  std::vector<std::string> kinds;
  for (const Json& found : report.at("results").at(0).at("findings"))
    kinds.push_back(found.at("kind"));
  EXPECT_THAT(kinds, testing::Contains(GetParam().finding)) << outcome.err;
}

INSTANTIATE_TEST_SUITE_P(, Corpus, testing::ValuesIn(manifest()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test

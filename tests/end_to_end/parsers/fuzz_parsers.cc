// libFuzzer's entry points. Without arguments, it lists the targets. `--target=NAME CORPUS` adds
// the target's seeds to that folder and fuzzes it; `--target=NAME FILE` repeats a finding.
#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>

#include "support/files.h"
#include "tests/end_to_end/parsers/targets.h"

namespace {

const kw::test::ParserTarget* chosen = nullptr;

void write_all(const std::string& prefix, const std::vector<std::string>& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    kw::write_file_atomically(prefix + std::to_string(i), inputs[i]);
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::vector<std::string> words(*arguments + 1, *arguments + *count);
  for (const kw::test::ParserTarget& target : kw::test::parser_targets()) {
    if (words.empty()) {
      fmt::print("{}\n", target.name);
    } else if (words[0] == "--target=" + target.name) {
      chosen = &target;
    }
  }
  if (words.empty()) std::exit(0);
  if (chosen == nullptr) {
    fmt::print(stderr, "'{}' is not --target=NAME; run without arguments for the names\n",
               words[0]);
    std::exit(2);
  }
  if (words.size() > 1 && std::filesystem::is_directory(words[1])) {
    write_all(words[1] + "/seed-", chosen->seeds());
    write_all(words[1] + "/finding-", chosen->findings());
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  chosen->accepts({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)

#include "harness/correctness/sanitize/observations.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "emulator/hosting/finding_kinds.h"
#include "harness/results/json.h"
#include "support/files.h"
#include "support/suggest.h"
#include "support/text.h"
#include "support/text_lines.h"

namespace kw {

std::vector<Observation> read_journal(const std::string& path) {
  std::vector<Observation> observations;
  std::map<std::string, std::size_t> by_key;
  std::ifstream journal(path);
  for (std::string line; std::getline(journal, line);) {
    const Json event = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    const auto [found, is_new] =
        by_key.try_emplace(text_or_empty(event, "key"), observations.size());
    if (is_new) {
      observations.push_back({text_or_empty(event, "severity"), text_or_empty(event, "kind"),
                              text_or_empty(event, "message")});
    }
    Observation& observation = observations[found->second];
    if (event.is_discarded())
      observation = {"end", "unavailable", "a finding could not be written; is the disk full?"};
    ++observation.count;
    if (const std::string test = text_or_empty(event, "test"); !test.empty())
      observation.tests.insert(test);
    for (const Json& file : list_or_empty(event, "files"))
      observation.files.insert(plain_text(file));
  }
  return observations;
}

Suppressions::Suppressions(const std::string& path) {
  if (path.empty()) return;
  const std::string text = clean_text(read_file(path));
  const std::vector<std::string_view> kinds(hosting::kAllKinds.begin(), hosting::kAllKinds.end());
  int number = 0;
  for (const std::string_view whole : lines_of(text)) {
    ++number;
    const std::string_view line = trimmed(whole);
    if (line.empty() || line.starts_with('#')) continue;
    const auto reject = [&](const std::string& problem) {
      throw InputError(fmt::format("{}:{}:1: error: {}", path, number, problem));
    };
    const std::size_t colon = line.find(':');
    if (colon >= line.size() - 1) reject("expected KIND:PATTERN, such as race:my_kernel");
    const std::string_view kind = trimmed(line.substr(0, colon));
    if (std::ranges::none_of(kinds,
                             [&](std::string_view known) { return matches_glob(kind, known); })) {
      reject(fmt::format("unknown kind '{}' (known: {}){}", kind, join_names(kinds),
                         did_you_mean(kind, kinds)));
    }
    rules_.push_back({std::string(kind), std::string(trimmed(line.substr(colon + 1)))});
  }
}

Suppressions Suppressions::of_libraries() {
  Suppressions known("");
  // CUB's merge sort, as of CUDA 13.0, loads its partitions before its griddepcontrol.wait.
  known.rules_ = {
      {"race", "cub::*::DeviceMergeSortMergeKernel<*has not passed griddepcontrol.wait"}};
  return known;
}

bool Suppressions::silence(const Observation& observation) {
  // Marks each rule that matches. So "k.cu:5" does not match "k.cu:52".
  const auto covers = [&](const std::string& text) {
    bool any = false;
    for (Rule& rule : rules_) {
      const bool ends_in_digit = rule.pattern.back() >= '0' && rule.pattern.back() <= '9';
      if (!matches_glob(rule.kind, observation.kind) ||
          !matches_glob("*" + rule.pattern + (ends_in_digit ? "[!0-9]*" : "*"), text + "\n")) {
        continue;
      }
      any = rule.is_used = true;
    }
    return any;
  };
  if (observation.severity == "end") return false;
  const auto tests = std::ranges::count_if(observation.tests, covers);
  return covers(observation.message) || (tests != 0 && tests == std::ssize(observation.tests));
}

std::vector<std::string> Suppressions::unused() const {
  std::vector<std::string> lines;
  for (const Rule& rule : rules_) {
    if (!rule.is_used) lines.push_back(rule.kind + ":" + rule.pattern);
  }
  return lines;
}

}  // namespace kw

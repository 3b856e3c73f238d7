// Mutates the generator's output, and counts the mutants that `verify` catches on the emulator.
// Usage: mutation_study [MUTANTS_PER_KIND [SEED [FIRST_SUBJECT]]]

#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <map>

#include "tests/end_to_end/mutation/study.h"

namespace {

struct Tally {
  int mutants = 0;
  int differing = 0;
  int caught = 0;
  /// They gave the same values in every trial, yet failed, as a race can.
  int others_caught = 0;

  void add(const kw::test::Outcome& outcome) {
    ++mutants;
    differing += outcome.differs ? 1 : 0;
    if (!outcome.finding.empty()) ++(outcome.differs ? caught : others_caught);
  }
  void print(std::string_view kind) const {
    fmt::print("| {} | {} | {} | {} | {} |\n", kind, mutants, differing, caught, others_caught);
  }
};

std::string_view verdict(const kw::test::Outcome& outcome) {
  if (!outcome.compiles) return "does not compile";
  if (outcome.differs) return outcome.finding.empty() ? "SURVIVED" : "caught";
  return outcome.finding.empty() ? "same" : "same, but caught";
}

}  // namespace

int main(int argc, char** argv) {
  using namespace kw::test;
  const auto argument = [&](int i, int otherwise) {
    return i < argc ? std::stoi(argv[i]) : otherwise;
  };
  std::map<std::string_view, Tally> by_kind;
  Tally total;
  for (std::size_t i = argument(3, 0); i < subjects().size(); ++i) {
    fmt::print("{}: {}\n", i, to_string(subjects()[i]));
    for (const Outcome& outcome : study(subjects()[i], argument(1, 3), argument(2, 0) * 100 + i)) {
      fmt::print("  {} [{}] {}, {}\n", verdict(outcome), outcome.finding, outcome.kind,
                 outcome.change);
      if (!outcome.compiles) continue;
      by_kind[outcome.kind].add(outcome);
      total.add(outcome);
    }
    std::fflush(stdout);
  }
  fmt::print("\n| kind | mutants | change behaviour | of those, caught | others caught |\n");
  for (const auto& [kind, tally] : by_kind) tally.print(kind);
  total.print("all");
  return total.differing > 0 && total.caught * 100 >= total.differing * 98 ? 0 : 1;
}

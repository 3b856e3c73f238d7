#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kw::test {

/// A kernel to generate and mutate.
struct Subject {
  std::string inputs;
  std::string expression;
  std::string schedule = {};
  std::string target = "sm_90";
};

std::string to_string(const Subject& subject);

/// Between them they use every kind of reduction, and every way to map, split and hold a row.
std::span<const Subject> subjects();

struct Outcome {
  std::string_view kind;
  std::string change;
  bool compiles = true;
  /// As `Behaviour` judges it.
  bool differs = false;
  /// The kind of the first finding of `verify`; empty unless it failed.
  std::string finding;
};

/// Tries up to `per_kind` mutants of each kind, which `seed` picks.
std::vector<Outcome> study(const Subject& subject, int per_kind, int seed);

}  // namespace kw::test

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kw::test {

/// Generated source with one small change.
struct Mutant {
  /// Such as "barrier".
  std::string_view kind;
  /// The line's number, and its text before and after.
  std::string change;
  std::string source;
};

/// Every mutant of `source`, which is edited as text: the generator knows nothing of this.
std::vector<Mutant> mutants_of(const std::string& source);

}  // namespace kw::test

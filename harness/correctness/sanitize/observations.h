#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kw {

/// One finding or warning of a sanitized program, however often it came.
struct Observation {
  /// "failure", "warning", or "end" for what has ended a process.
  std::string severity;
  std::string kind;
  std::string message = {};
  /// Of the launches and calls that had it.
  std::uint64_t count = 0;
  std::set<std::string> tests = {};
  /// The sources that it names.
  std::set<std::string> files = {};
};

/// In the order of their first lines.
std::vector<Observation> read_journal(const std::string& path);

/// Lines of `KIND:PATTERN`, as other sanitizers have. Both are globs, and the pattern may match
/// anywhere in a message, or the names of all the tests that had it.
class Suppressions {
 public:
  /// An empty path gives none. Throws InputError for a line of another form, or an unknown kind.
  explicit Suppressions(const std::string& path);
  /// The true findings in vendors' libraries that no caller can mend.
  static Suppressions of_libraries();

  bool silence(const Observation& observation);
  /// The lines that have silenced nothing.
  std::vector<std::string> unused() const;

 private:
  struct Rule {
    std::string kind;
    std::string pattern;
    bool is_used = false;
  };

  std::vector<Rule> rules_;
};

}  // namespace kw

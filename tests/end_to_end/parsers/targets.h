#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kw::test {

/// A parser of ours, with what is done first to its result.
struct ParserTarget {
  std::string name;
  /// Throws InputError to refuse the bytes. Any other exception is a bug.
  std::function<void(std::string_view bytes)> read;
  /// Inputs that it accepts. Files are found from the repository's root.
  std::function<std::vector<std::string>()> seeds;

  bool accepts(std::string_view bytes) const;
  /// The inputs in tests/end_to_end/parsers/findings/NAME, on which it once went wrong.
  std::vector<std::string> findings() const;
};

const std::vector<ParserTarget>& parser_targets();

}  // namespace kw::test

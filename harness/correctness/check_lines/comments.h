#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/diagnostic.h"

// The comments that test a `.kw` file, which docs/goldens.md describes.
namespace kw {

struct ExpectedError {
  SourceLocation comment;
  /// The line that must have the error.
  int line = 0;
  std::string text;
};

/// CHECK lines, and the EMIT line that says what they are matched against.
struct CheckBlock {
  /// Of the EMIT line, or else of the first CHECK line.
  SourceLocation location;
  std::string flags;
  /// Of each one's '#'.
  std::vector<SourceLocation> checks;
  std::vector<ExpectedError> errors;
};

/// A kernel with its `implement` block, or a line outside any that expects an error.
struct Unit {
  std::string name;
  /// Those of its code, counted from 1.
  std::vector<int> lines;
  std::vector<CheckBlock> blocks;
  /// In its code.
  std::vector<ExpectedError> errors;
};

/// Goes by lines, so it also reads a file that does not parse. `file` holds clean text. Throws
/// InputError for a comment that is nearly a test.
std::vector<Unit> read_units(const std::shared_ptr<const SourceFile>& file);

}  // namespace kw

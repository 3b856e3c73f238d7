#pragma once

#include <span>
#include <string>

#include "ir/polynomial.h"

namespace kw {

/// Writes LLVM instructions that compute extents from the values at `%sizes`.
class ExtentWriter {
 public:
  explicit ExtentWriter(std::span<const Size> sizes) : sizes_(sizes) {}

  /// An operand of type i64, which the instructions so far define.
  std::string value_of(const Extent& extent) { return interpret(extent, *this); }
  /// Appends an instruction, and returns the name of its result.
  std::string define(const std::string& instruction);
  const std::string& instructions() const { return text_; }

  // For `interpret`.
  static std::string constant(std::int64_t value) { return std::to_string(value); }
  std::string size(const Size& size);
  std::string add(const std::string& a, const std::string& b);
  std::string multiply(const std::string& a, const std::string& b);
  std::string apply(Atom::Kind kind, const std::string& a, const std::string& b);

 private:
  std::span<const Size> sizes_;
  std::string text_;
  int count_ = 0;
};

}  // namespace kw

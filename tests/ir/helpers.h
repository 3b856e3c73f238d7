#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <string_view>

#include "ir/syntax/parser.h"

namespace kw::ir_test {

/// The one kernel of `text`, verified.
Graph parse_one(std::string text, const ParseOptions& options = {});

/// A kernel that returns `expression`, with the inputs x: `dtype`[4, 8], a, b, c: i32[8] and
/// p: bool[8].
Graph parse_expression(std::string_view expression, std::string_view dtype = "f32");

const Node& result_of(const Graph& graph);

/// The value that `literal` takes in `dtype`.
Scalar typed_literal(std::string_view literal, DType dtype);

/// The first output as nested calls, such as "add(x, f32:1.0)", whatever its nodes' names and
/// order.
std::string tree(const Graph& graph);

/// The printed graph parses back to the same signature and function, and prints the same again.
testing::AssertionResult round_trips(const Graph& graph);

/// The message of the InputError that `action` throws, or "no error".
std::string input_error(const std::function<void()>& action);

testing::AssertionResult contains(std::string_view text, std::string_view part);

/// Removed with its contents at the end of the scope. Its path has a space in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string path(std::string_view name) const { return root_ + "/" + std::string(name); }
  int entry_count() const;

 private:
  std::string root_;
};

}  // namespace kw::ir_test

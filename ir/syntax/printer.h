#pragma once

#include <string>

#include "ir/graph.h"

namespace kw {

/// A `kernel` statement, one op to a line, that parses back to the same function and then prints
/// the same. Values without a name, or whose name is taken, get fresh ones.
std::string to_string(const Graph& graph);

/// An input as a kernel declares it. `node` is its node.
std::string format_input(const Node& node, const Input& input);

}  // namespace kw

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/graph.h"
#include "ir/program.h"

namespace kw {

/// How every such header starts.
inline constexpr std::string_view kCHeaderMark = "/* Exported by Kernwright";

/// Declares NAME_load, NAME_launch and the rest for C and C++, and includes nothing.
std::string c_header(const Graph& graph, std::span<const Program> variants);

}  // namespace kw

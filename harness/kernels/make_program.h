#pragma once

#include "codegen/generate.h"

namespace kw {

/// The graph's own implementation if it has one, or else generated code. Options that only the
/// generator takes have no effect on the former.
Program make_program(const Graph& graph, const CodegenOptions& options);

/// The target to use for a program whose file is not in its target's dialect; otherwise null.
const Target* other_target(const Program& program);

}  // namespace kw

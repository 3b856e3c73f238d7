#pragma once

#include <string>
#include <string_view>

#include "codegen/generate.h"

namespace kw {

/// Throws InputError unless `emit --stage` takes it.
void check_stage_name(std::string_view stage);

/// What `emit` prints.
std::string stage_text(std::string_view stage, const Graph& graph, const CodegenOptions& options);

}  // namespace kw

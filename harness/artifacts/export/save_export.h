#pragma once

#include <string>

#include "ir/graph.h"
#include "ir/program.h"
#include "runtime/device/binary.h"

namespace kw {

/// Saves the source, the device code, an object and its C header in `folder`, under the program's
/// name. The launches must name symbols of `code`.
void save_export(const Graph& graph, const Program& program, const Binary& code,
                 const std::string& folder);

}  // namespace kw

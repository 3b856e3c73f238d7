#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "ir/program.h"
#include "runtime/device/binary.h"
#include "support/file_claims.h"

namespace kw {

/// The header, the device code, the object and, unless the kernel is foreign, the source.
std::vector<Destination> export_files(const Graph& graph, Dialect dialect,
                                      const std::string& folder);

/// Saves the source, the device code, an object and its C header in `folder`, under the graph's
/// name. The launches must name symbols of `code`.
void save_export(const Graph& graph, std::span<const Program> variants, const Binary& code,
                 const std::string& folder);

}  // namespace kw

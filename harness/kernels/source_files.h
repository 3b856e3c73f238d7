#pragma once

#include <vector>

#include "ir/graph.h"
#include "ir/program.h"
#include "support/file_claims.h"

namespace kw {

/// The program's text, the main file first. Empty for compiled code. If the compiler cannot
/// list the headers, only the main file.
std::vector<SourceFile> source_files(const Program& program);

/// Claims a foreign kernel's source and headers as read. Call it after the job's writes.
void claim_sources(const Graph& graph, FileClaims& claims);

}  // namespace kw

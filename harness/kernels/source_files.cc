#include "harness/kernels/source_files.h"

#include "ir/implementation.h"
#include "runtime/foreign/source_tree.h"

namespace kw {

std::vector<SourceFile> source_files(const Program& program) {
  if (!program.foreign) return {{"kernel.cu", program.source}};
  if (program.foreign->is_compiled()) return {};
  try {
    return foreign::SourceTree(program).files();
  } catch (const InputError&) {
    // The stage meets this mistake too, and reports it.
    return {};
  }
}

void claim_sources(const Graph& graph, FileClaims& claims) {
  if (!graph.implementation || !claims.replaces_a_file()) return;
  claims.read(graph.implementation->source.path);
  Program program;
  try {
    // Conditions are not evaluated, so any target finds the same headers.
    program = foreign_program(graph, find_target("sm_90"));
  } catch (const InputError&) {
    return;
  }
  for (const SourceFile& file : source_files(program)) claims.read(file.path);
}

}  // namespace kw

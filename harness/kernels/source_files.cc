#include "harness/kernels/source_files.h"

#include "ir/implementation.h"
#include "runtime/compile/user_files.h"

namespace kw {

std::vector<SourceFile> source_files(const Program& program) {
  if (!program.foreign) return {{"kernel.cu", program.source}};
  if (program.foreign->is_compiled()) return {};
  try {
    return foreign::user_files(program);
  } catch (const Error&) {
    // A stage that compiles meets this too, and reports it.
    return {{program.foreign->path, program.source}};
  }
}

void claim_sources(const Graph& graph, FileClaims& claims) {
  if (!graph.implementation || !claims.replaces_a_file()) return;
  claims.read(graph.implementation->source.path);
  Program program;
  try {
    program = foreign_program(graph, find_target("sm_90"));
  } catch (const InputError&) {
    return;
  }
  for (const std::string& path : program.foreign->more_paths) claims.read(path);
  for (const SourceFile& file : source_files(program)) claims.read(file.path);
}

}  // namespace kw

#include "harness/dispatch/quote_program.h"

#include "harness/kernels/source_files.h"
#include "harness/results/excerpts.h"

namespace kw {

void quote_program(const Program& program, StageResult& result) {
  if (findings_and_warnings(result).empty()) return;
  const std::vector<SourceFile> files = source_files(program);
  JsonList excerpts = named_excerpts(result, files);
  if (excerpts.empty() && result.status == Status::fail && program.foreign && !files.empty()) {
    excerpts = whole_excerpt(files[0]);
  }
  if (!excerpts.empty()) result.details["excerpts"] = std::move(excerpts);
}

}  // namespace kw

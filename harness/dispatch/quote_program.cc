#include "harness/dispatch/quote_program.h"

#include "harness/results/excerpts.h"
#include "runtime/foreign/source_tree.h"

namespace kw {
namespace {

std::vector<SourceFile> source_files(const Program& program) {
  if (!program.foreign) return {{"kernel.cu", program.source}};
  if (program.foreign->is_compiled()) return {};
  try {
    return foreign::SourceTree(program).files();
  } catch (const InputError&) {
    // The stage has met this mistake too, and reports it.
    return {};
  }
}

}  // namespace

void quote_program(const Program& program, StageResult& result) {
  if (findings_and_warnings(result).empty()) return;
  const std::vector<SourceFile> files = source_files(program);
  std::vector<Record> excerpts = named_excerpts(result, files);
  if (excerpts.empty() && result.status == Status::fail && program.foreign && !files.empty()) {
    excerpts = whole_excerpt(files[0]);
  }
  if (!excerpts.empty()) result.details.push_back({"excerpts", std::move(excerpts)});
}

}  // namespace kw

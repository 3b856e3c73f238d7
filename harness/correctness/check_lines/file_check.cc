#include "harness/correctness/check_lines/file_check.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/FileCheck/FileCheck.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/raw_ostream.h>

namespace kw {
namespace {

void collect(const llvm::SMDiagnostic& diagnostic, void* messages) {
  llvm::raw_string_ostream stream(*static_cast<std::string*>(messages));
  diagnostic.print(nullptr, stream, /*ShowColors=*/false);
}

llvm::StringRef add_buffer(llvm::FileCheck& checker, llvm::SourceMgr& sources,
                           const SourceFile& file) {
  llvm::SmallString<0> storage;
  const llvm::StringRef canonical =
      checker.CanonicalizeFile(*llvm::MemoryBuffer::getMemBuffer(file.text), storage);
  const unsigned id =
      sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(canonical, file.path), {});
  return sources.getMemoryBuffer(id)->getBuffer();
}

}  // namespace

std::string file_check(const SourceFile& checks, const SourceFile& input) {
  std::string messages;
  llvm::SourceMgr sources;
  sources.setDiagHandler(collect, &messages);
  llvm::FileCheck checker({});
  if (checker.readCheckFile(sources, add_buffer(checker, sources, checks))) {
    throw InputError(messages.empty() ? checks.path + ": a CHECK line is malformed" : messages);
  }
  std::vector<llvm::FileCheckDiag> details;
  if (checker.checkInput(sources, add_buffer(checker, sources, input), &details)) return "";
  // Such as an undefined variable, which does not go through the handler.
  for (const llvm::FileCheckDiag& detail : details) {
    if (detail.MatchTy == llvm::FileCheckDiag::MatchNoneForInvalidPattern && !detail.Note.empty()) {
      sources.PrintMessage(detail.CheckLoc, llvm::SourceMgr::DK_Error, detail.Note);
    }
  }
  return messages.empty() ? "the CHECK lines do not match" : messages;
}

}  // namespace kw

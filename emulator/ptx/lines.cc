#include "emulator/ptx/lines.h"

#include <llvm/IR/DIBuilder.h>

namespace kw::emulator::ptx {

Lines::Lines(llvm::Module& module, const syntax::Module& source, std::string_view name) {
  llvm::DIBuilder builder(module);
  // A location tells its file only through a function.
  const auto scope_for = [&](std::string_view path) {
    llvm::DIFile* file = builder.createFile(path, "");
    return builder.createFunction(file, "", "", file, 0, nullptr, 0);
  };
  if (!name.empty()) ptx_file_ = scope_for(name);
  for (const auto& [number, path] : source.files) files_[number] = scope_for(path);
}

llvm::DILocation* Lines::locate(const syntax::SourcePosition& position,
                                llvm::DILocation* caller) const {
  const auto file = files_.find(position.file);
  if (file == files_.end() || position.line == 0) return caller;
  return llvm::DILocation::get(file->second->getContext(), position.line, position.column,
                               file->second, caller);
}

void Lines::follow(const syntax::Location& location) {
  if (location.position.line == 0 && ptx_file_ == nullptr) return;
  llvm::DILocation* caller = nullptr;
  if (location.inlined_at) {
    const auto known = seen_.find(*location.inlined_at);
    caller = known != seen_.end() ? known->second : locate(*location.inlined_at, nullptr);
  }
  current_ = seen_[location.position] = locate(location.position, caller);
}

llvm::DILocation* Lines::at(int ptx_line) const {
  if (current_ != nullptr || ptx_file_ == nullptr) return current_;
  return llvm::DILocation::get(ptx_file_->getContext(), ptx_line, 0, ptx_file_);
}

}  // namespace kw::emulator::ptx

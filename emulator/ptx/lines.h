#pragma once

#include <map>

#include "emulator/ptx/symbol.h"

namespace kw::emulator::ptx {

/// Turns `.loc` directives into LLVM's debug locations, from which findings get their lines.
class Lines {
 public:
  /// `name` is that of the PTX file, or empty if its lines mean nothing to the user.
  Lines(llvm::Module& module, const syntax::Module& source, std::string_view name);

  void start_function() { current_ = nullptr; }
  void follow(const syntax::Location& location);
  /// The source line that is in force, or else that line of the PTX, or null.
  llvm::DILocation* at(int ptx_line) const;

 private:
  llvm::DILocation* locate(const syntax::SourcePosition& position, llvm::DILocation* caller) const;

  llvm::DIScope* ptx_file_ = nullptr;
  std::map<std::uint64_t, llvm::DIScope*> files_;
  /// `inlined_at` names only the nearest call. The last `.loc` there has the calls beyond it.
  std::map<syntax::SourcePosition, llvm::DILocation*> seen_;
  llvm::DILocation* current_ = nullptr;
};

}  // namespace kw::emulator::ptx

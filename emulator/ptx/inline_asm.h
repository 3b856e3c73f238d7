#pragma once

#include "ir/target.h"

namespace llvm {
class Function;
}

namespace kw::emulator {

/// Replaces each asm statement with IR that does the same. Throws UnavailableError, quoting the
/// instruction, if one is not known.
void translate_inline_asm(llvm::Function& function, Dialect dialect);

}  // namespace kw::emulator

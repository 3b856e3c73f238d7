#pragma once

#include <string>

#include "ir/diagnostic.h"

namespace kw {

/// Matches `input` against the CHECK lines of `checks` with LLVM's FileCheck. Returns its messages,
/// or nothing if they match. Throws InputError for a malformed CHECK line.
std::string file_check(const SourceFile& checks, const SourceFile& input);

}  // namespace kw

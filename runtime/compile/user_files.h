#pragma once

#include <vector>

#include "ir/program.h"

namespace kw::foreign {

/// Each source file of a foreign program, followed by the user's headers that its compiler reads
/// for the program's target. Throws as a compilation does if the preprocessor fails.
std::vector<SourceFile> user_files(const Program& program);

}  // namespace kw::foreign

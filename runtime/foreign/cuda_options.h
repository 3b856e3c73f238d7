#pragma once

#include <string>
#include <vector>

#include "ir/program.h"

namespace kw::foreign {

struct CudaOptions {
  /// Each path is absolute, and a word of its own.
  std::vector<std::string> words;
  /// They ask for the features that only this one architecture has, as `sm_90a` does.
  bool architecture_specific = false;
};

/// What the user compiles `path` with: the options of its entry in the `build`, then `options`,
/// then the include folders. Those that choose the product or the architecture are left out. Throws
/// InputError if the build is not a compilation database, or has no entry for the file.
CudaOptions cuda_options(const ForeignSource& source, const std::string& path,
                         const Target& target);

}  // namespace kw::foreign

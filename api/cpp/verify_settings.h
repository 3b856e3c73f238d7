#pragma once

#include "harness/correctness/verify/verify_program.h"
#include "kernwright/verify.h"

namespace kw {

/// Refuses options that would lose a file.
VerifySettings settings_of(const Kernel& kernel, const VerifyOptions& options);

}  // namespace kw

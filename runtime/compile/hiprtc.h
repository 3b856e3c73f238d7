#pragma once

#include <string>
#include <vector>

#include "runtime/compile/compiler.h"
#include "runtime/compile/rtc.h"

namespace kw {

/// Throws UnavailableError if there is none.
std::string find_hiprtc();
const Rtc& load_hiprtc(const std::string& path);

std::vector<std::string> hiprtc_options(const Target& target, const CompileOptions& options);

}  // namespace kw

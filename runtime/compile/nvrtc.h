#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/compile/compiler.h"
#include "runtime/compile/rtc.h"

namespace kw {

/// Throws UnavailableError if there is none.
std::string find_nvrtc();
const Rtc& load_nvrtc(const std::string& path);

std::vector<std::string> nvrtc_options(const Target& target, const CompileOptions& options);

struct NvrtcLog {
  std::vector<KernelResources> kernels;
  /// All but the assembler's statistics.
  std::string messages;
};

NvrtcLog parse_nvrtc_log(std::string_view log);

}  // namespace kw

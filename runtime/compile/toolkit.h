#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/compile/rtc.h"
#include "runtime/foreign/compiler_folder.h"

// The compilers that are programs, not libraries.
namespace kw {

/// Looks under the usual roots, then on the PATH. KW_NVCC names nvcc, with the rest beside it; set
/// to "none", it turns them off.
std::optional<std::string> find_cuda_tool(const std::string& name);

/// Those of each toolkit that may be used, both as they are named and with their links resolved.
std::vector<std::string> cuda_header_folders();

bool is_under_any(std::string_view path, const std::vector<std::string>& folders);

/// Looks at KW_CLANG, then for clang-19. Throws UnavailableError if there is none.
std::string find_clang();

/// Runs nvcc, ptxas or clang on `input`. Throws InputError with its messages if it rejects the
/// input, and UnavailableError if it cannot work at all, as without a host compiler.
RtcOutput run_compiler(const std::string& tool, const std::vector<std::string>& options,
                       const std::string& input, const CompilerFolder& folder);

}  // namespace kw

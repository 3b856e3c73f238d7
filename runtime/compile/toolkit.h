#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/compile/rtc.h"
#include "runtime/foreign/compiler_folder.h"

// The programs of the CUDA toolkit, which only foreign kernels need.
namespace kw {

/// Looks under the usual roots, then on the PATH. KW_NVCC names nvcc, with the rest beside it; set
/// to "none", it turns them off.
std::optional<std::string> find_cuda_tool(const std::string& name);

/// Runs nvcc or ptxas on `input`. Throws InputError with its messages if it rejects the input, and
/// UnavailableError if it cannot work at all, as without a host compiler.
RtcOutput run_cuda_tool(const std::string& tool, const std::vector<std::string>& options,
                        const std::string& input, const CompilerFolder& folder);

}  // namespace kw

#pragma once

#include <cstdint>

#include "ir/program.h"
#include "runtime/compile/disk_cache.h"

namespace kw::foreign {

enum class CudaProduct : std::uint8_t {
  cubin,
  ptx,
  ptx_with_lines,
  /// Not optimised, and with lines: every access, barrier and local variable of the source is
  /// there.
  debug_ptx,
};

/// Compiles somebody else's CUDA files as they are, each by itself. A file goes to NVRTC, and if
/// that cannot take it, as with host code or the standard library, to nvcc. The entry is the log, a
/// zero byte and the code.
CachedBytes compile_cuda_files(const Program& program, CudaProduct product);

/// A shared library of those files, host code and all, and of the wrapper that makes the program's
/// calls. It has CUDA's runtime linked in, or else takes those calls from the library `runtime`.
std::string compile_host_library(const Program& program, const std::string& runtime);

/// Compiles PTX with ptxas. The entry is as above.
CachedBytes assemble_ptx(const Program& program, std::string_view ptx);

/// The user's headers that one of the program's files includes.
std::vector<std::string> cuda_file_headers(const Program& program, const std::string& path,
                                           const std::string& text);

}  // namespace kw::foreign

#pragma once

#include "ir/program.h"
#include "runtime/compile/compiler.h"
#include "runtime/compile/disk_cache.h"

namespace kw::foreign {

/// Compiles somebody else's source for a GPU, with the vendor's usual defaults, through the disk
/// cache. The entry is the log, a zero byte and the code.
///
/// NVRTC or hipRTC is given the device code alone. What NVRTC rejects goes whole to nvcc, if there
/// is one.
CachedBytes compile_source_file(const Program& program, bool ptx);

/// The same for PTX, with ptxas.
CachedBytes assemble_ptx(const Program& program, std::string_view ptx);

}  // namespace kw::foreign

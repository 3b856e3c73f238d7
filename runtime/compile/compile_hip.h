#pragma once

#include "ir/program.h"
#include "runtime/compile/disk_cache.h"

namespace kw::foreign {

/// Compiles somebody else's HIP source with hipRTC, which is given the device code alone, through
/// the disk cache. The entry is the log, a zero byte and the code.
CachedBytes compile_hip_file(const Program& program);

}  // namespace kw::foreign

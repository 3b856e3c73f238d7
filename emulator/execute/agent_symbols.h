#pragma once

#include <vector>

#include "runtime/compile/object_jit.h"

namespace kw::emulator {

/// The hooks of mbarriers, bulk copies and tensor cores.
std::vector<JitSymbol> agent_symbols();

}  // namespace kw::emulator

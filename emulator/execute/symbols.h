#pragma once

#include <span>

#include "runtime/compile/object_jit.h"

namespace kw::emulator {

/// All that translated code may call: the emulator's hooks and a part of the C library.
std::span<const JitSymbol> host_symbols();

}  // namespace kw::emulator

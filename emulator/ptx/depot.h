#pragma once

#include <deque>

#include "runtime/ptx/syntax.h"

namespace kw::emulator::ptx {

/// NVIDIA's compiler and LLVM put all of a function's local variables into one array, the depot, so
/// that an overrun of one lands in the next. But they take each one's address as `%SP` plus its
/// offset, which shows where it starts. This gives each a variable of its own, whose name is kept
/// in `names`. It changes nothing if `%SP` is used in any other way.
void split_depot(std::vector<kw::ptx::Statement>& statements, std::deque<std::string>& names);

}  // namespace kw::emulator::ptx

#pragma once

#include <string>

#include "ir/program.h"

namespace kw::foreign {

/// What the wrapper exports. It takes a pointer for each buffer, and returns null or CUDA's error.
using CallEntry = const char*(void* const* buffers, void* stream, int device);
inline constexpr const char* kCallEntry = "kw_call";

/// CUDA source that makes the program's calls, to follow the text of the user's file.
std::string call_wrapper(const Program& program);

}  // namespace kw::foreign

#pragma once

#include <span>

#include "emulator/ptx/frame.h"
#include "emulator/ptx/lines.h"

namespace kw::emulator::ptx {

/// Adds the statements' code to the frame, and leaves its builder in `frame.end()`.
void translate_body(Frame& frame, std::span<const syntax::Statement> statements, Lines& lines);

}  // namespace kw::emulator::ptx

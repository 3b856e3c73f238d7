#pragma once

#include "harness/results/stage_result.h"
#include "ir/program.h"

namespace kw {

/// Adds `excerpts`: the lines of the program that the result names. A failure that names none gets
/// all of a short foreign file.
void quote_program(const Program& program, StageResult& result);

}  // namespace kw

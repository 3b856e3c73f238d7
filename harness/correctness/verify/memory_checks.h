#pragma once

#include <span>
#include <vector>

#include "harness/run/program_buffers.h"
#include "kernwright/result.h"

// What a run must leave behind in memory, whatever it computes.
namespace kw {

/// The guard zones are intact, and the `zeroed` buffers are zero again.
void check_surroundings(const Program& program, const ProgramBuffers& buffers,
                        std::vector<Finding>& findings);

void check_inputs_unchanged(const Program& program, const ProgramBuffers& buffers,
                            std::span<const HostTensor> inputs, std::vector<Finding>& findings);

/// Runs the program again over another poison. `outputs` are those of a run over `kPoison`.
void check_second_run(const Program& program, ProgramBuffers& buffers,
                      std::span<const HostTensor> outputs, std::vector<Finding>& findings);

}  // namespace kw

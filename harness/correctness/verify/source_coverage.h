#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/oracle/reference/host_tensor.h"
#include "harness/results/stage_result.h"
#include "ir/program.h"
#include "runtime/device/run_checker.h"

// What the emulator has seen of foreign source, put into words.
namespace kw {

/// For a kernel that passed: adds what did not run to `left_out`.
void state_source_coverage(const SourceCoverage& coverage, std::vector<std::string>& left_out);

/// For a kernel that did not fail. An address in 32 bits makes it inconclusive if declared ranges
/// reach the overflow, and is a warning if only default ones do.
void judge_narrow_address(const SourceCoverage& coverage, const Graph& graph,
                          std::span<const Size> ranges, StageResult& result);

/// For wrong `outputs`: says so if approximate instructions ran and fast math accounts for them.
void hint_at_fast_math(const SourceCoverage& coverage, const Graph& graph, const Program& program,
                       std::span<const HostTensor> inputs, std::span<const HostTensor> outputs,
                       StageResult& result);

}  // namespace kw

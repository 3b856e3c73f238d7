#pragma once

#include <span>
#include <vector>

#include "harness/results/stage_result.h"
#include "harness/worker/case.h"
#include "tools/kernels.h"

namespace kw::cli {

/// --device and --target, for a stage that needs a real device.
Placement device_placement();

/// Runs `job`, with the common flags filled in, for each kernel in a worker. Prints the results as
/// they come and then their tally, and writes --json.
std::vector<StageResult> run_cases(std::span<const SelectedKernel> kernels,
                                   const Placement& placement, Case job);

struct CaseResults {
  /// As in a report.
  Record device;
  std::vector<StageResult> results;
};

/// The same, for a command that may have another name than its stage.
CaseResults run_command_cases(std::string_view command, std::span<const SelectedKernel> kernels,
                              const Placement& placement, Case job);

/// A line that says where the cases run.
std::string heading(const Record& device, Stage stage);
/// A line such as "3 passed, 1 failed".
std::string tally(std::span<const StageResult> results);

/// As `say`, but it also keeps off stdout if a table goes there.
void tell(std::string_view text);

}  // namespace kw::cli

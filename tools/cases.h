#pragma once

#include <functional>
#include <span>
#include <vector>

#include "harness/kernels/kernel_request.h"
#include "harness/results/stage_result.h"
#include "harness/worker/messages.h"
#include "tools/kernels.h"

namespace kw::cli {

/// --device and --target, for a stage that needs a real device.
Placement device_placement();

using kw::request_for;
/// The kernel under the common flags.
KernelRequest request_for(const SelectedKernel& kernel);

struct CaseResults {
  /// As in a report.
  Json device;
  std::vector<StageResult> results;
};

/// Runs each kernel's job in a worker. Prints the results as they come and then their tally, and
/// writes --json. `arguments` end the command that repeats a failure.
CaseResults run_cases(std::span<const SelectedKernel> kernels, const Placement& placement,
                      const std::string& arguments,
                      const std::function<Job(const SelectedKernel&)>& job_of);

/// Such as " --seed 0". A failure is repeated with its seed even if that was the default.
std::string seed_argument();

/// Prints a result, or as an error the mistake that it has found.
void show(const StageResult& result);

/// A line that says where the cases run.
std::string heading(const Json& device, std::string_view stage = {});
/// A line such as "3 passed, 1 failed".
std::string tally(std::span<const StageResult> results);

/// As `say`, but it also keeps off stdout if a table goes there.
void tell(std::string_view text);

}  // namespace kw::cli

#pragma once

#include "harness/run/kernel_context.h"

namespace kw {

/// Runs the program, or else the reference, on tensors from files, and saves the outputs.
struct RunRequest {
  static constexpr const char* kStage = "run";
  KernelRequest kernel;
  std::string inputs = {};
  std::string outputs = {};
};
KW_JSON_FIELDS(RunRequest, kernel, inputs, outputs)

StageResult run_stage(const RunRequest& request, const KernelContext& context);

}  // namespace kw

#pragma once

#include "harness/correctness/verify/verify_program.h"
#include "harness/run/kernel_context.h"

namespace kw {

/// Checks the program against the reference.
struct VerifyRequest {
  static constexpr const char* kStage = "verify";
  KernelRequest kernel;
  VerifySettings settings = {};
};
KW_JSON_FIELDS(VerifySettings, seed, quick, thorough, without, inputs, save, one_variant)
KW_JSON_FIELDS(VerifyRequest, kernel, settings)

StageResult run_stage(const VerifyRequest& request, const KernelContext& context);

}  // namespace kw

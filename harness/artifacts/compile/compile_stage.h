#pragma once

#include "harness/run/kernel_context.h"

namespace kw {

/// Compiles for the program's target, with no device, and reports each kernel's resources.
struct CompileRequest {
  static constexpr const char* kStage = "compile";
  KernelRequest kernel;
  /// Where to export the program, if anywhere.
  std::string folder = {};
  /// Source to compile in place of what is generated today.
  std::optional<std::string> stored_source = {};
};
KW_JSON_FIELDS(CompileRequest, kernel, folder, stored_source)

StageResult run_stage(const CompileRequest& request, const KernelContext& context);

}  // namespace kw

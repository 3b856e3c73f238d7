#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "harness/results/errors.h"
#include "harness/results/stage_result.h"
#include "ir/graph.h"
#include "ir/program.h"
#include "runtime/device/device_backend.h"

namespace kw {

struct VerifySettings {
  std::uint64_t seed = 0;
  /// Random inputs and one exact round only.
  bool quick = false;
  /// Every probe, however many rounds that takes.
  bool thorough = false;
  /// Families to leave out, separated by commas.
  std::string without = {};
  /// Tensor files, as `run` takes them, to use in place of the families.
  std::string inputs = {};
  /// A folder, in which the inputs of a failing round are saved under the kernel's name.
  std::string save = {};
  /// Told what is about to happen, so that a hang or a crash can be placed.
  std::function<void(const std::string& step)> on_step = {};
  /// What runs at other sizes have reached, to which these add.
  SourceCoverage* coverage = nullptr;
  /// Of a kernel with sizes, only the variant that serves their values is checked.
  bool one_variant = false;
};

/// Runs `program` on each input family that suits `graph`, in this process, and checks it against
/// the reference. A fault in a kernel is a finding; a lack of memory throws UnavailableError.
StageResult verify_program(const Graph& graph, const Program& program, DeviceBackend& device,
                           const VerifySettings& settings = {});

}  // namespace kw

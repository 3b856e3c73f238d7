#pragma once

#include <string>
#include <vector>

#include "harness/results/stage_result.h"

namespace kw {

struct SanitizeRequest {
  std::vector<std::string> command;
  /// One for each device. With none, the program's first call chooses.
  std::vector<std::string> targets;
  /// A path, or empty.
  std::string suppressions;
};

struct SanitizeRun {
  StageResult result;
  Json report;
};

/// Runs the program with our libraries in place of the vendors'. It is its own worker: it runs in
/// processes of its own, and tells what it finds through a folder.
SanitizeRun sanitize_program(const SanitizeRequest& request);

}  // namespace kw

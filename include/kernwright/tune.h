#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "kernwright/executable.h"
#include "kernwright/result.h"

namespace kw {

/// The flags of `kernwright tune`. Set fields by name: more may be added.
struct TuningOptions {
  /// As for `Device::open`.
  std::string device = "auto";
  std::string target = {};
  /// The winner is stored in its `database`, if there is one. Every candidate has its `schedule`.
  KernelOptions codegen = {};
  double budget_seconds = 10;
  std::string strategy = "guided";
  /// The values to try: of knobs for generated code, and of params for foreign code.
  std::vector<std::pair<std::string, std::vector<std::string>>> axes = {};
  /// Those that the kernel's text was read with. Foreign code is read again for each candidate.
  Params params = {};
  bool same_bits = false;
  std::uint64_t seed = 0;
  /// How the winner is verified: see `VerifyOptions`.
  bool quick = false;
  std::string without = {};
  double timeout_seconds = 600;
};

/// The figures are zero where nothing was measured.
struct TuningResult : Result {
  /// The winner's knobs or params that differ from the default's.
  std::string settings;
  double kernel_us = 0;
  /// Over the default.
  double speedup = 0;
};

/// Searches for the kernel's fastest schedule or params, and checks every candidate. With no GPU
/// the result is skipped. A wrong option throws InputError.
TuningResult tune(const Kernel& kernel, const TuningOptions& options = {});

}  // namespace kw

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/settings.h"

namespace kw {

/// The command line of a user's benchmark program. It is not read by gflags, whose names are global
/// and may be the user's own.
struct ProgramFlags {
  bool help = false;
  bool list = false;
  /// Names or globs.
  std::vector<std::string> benchmarks;
  std::vector<std::string> axes;
  std::string device = "auto";
  std::string target;
  std::uint64_t seed = 0;
  std::string json;
  std::string markdown;
  std::string csv;
  std::string nvbench_json;
  /// For `read_timing_flags`.
  Settings timing;
};

/// Throws InputError.
ProgramFlags read_program_flags(std::span<const std::string> words);

std::string program_help(std::string_view program);

}  // namespace kw

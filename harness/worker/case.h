#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "harness/results/record.h"
#include "kernwright/types.h"

namespace kw {

enum class Stage : std::uint8_t { verify, bench, run, compile, tune, health, profile };

std::string_view to_string(Stage stage);

/// The device of `run` that computes with the reference and generates no kernel.
inline constexpr std::string_view kReferenceDevice = "reference";

/// Where cases run, as the user spelt it.
struct Placement {
  /// Empty for no device at all; there must then be a target.
  std::string device = "auto";
  /// Empty for the device's own.
  std::string target = {};
  /// Whether a profiler is to be in place before the device is opened.
  bool profiles = false;

  bool operator==(const Placement&) const = default;
};

/// One stage for one kernel, as plain data that can be sent to a worker.
struct Case {
  Stage stage = Stage::verify;
  std::string kernel = {};
  /// The kernel, and no other, as `.kw` text.
  std::string text = {};
  /// From `implementation_origin`.
  Record origin = {};
  /// Whether a foreign kernel that the device cannot run may go to another, or to the emulator.
  bool any_device = false;
  MathMode math = MathMode::strict;
  std::string schedule = {};
  std::uint64_t seed = 0;
  bool quick = false;
  bool thorough = false;
  /// Input families to leave out.
  std::string without = {};
  /// The paths that the stage reads and writes, if any.
  std::string inputs = {};
  std::string outputs = {};
  /// The path of a tuning database, if any.
  std::string database = {};
  /// The params that the user has given, which no entry of the database may replace.
  std::string set = {};
  /// What else the stage needs, in its own keys.
  Record settings = {};
};

}  // namespace kw

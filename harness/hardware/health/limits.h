#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/hardware/health/measurement.h"
#include "support/file_claims.h"

// Files of limits, which docs/health.md describes.
namespace kw::health {

/// What a healthy GPU reaches in one check.
struct Figure {
  double gb_per_s = 0;
  /// Of a memory test.
  MemorySetup setup = {};

  bool operator==(const Figure&) const = default;
};

struct ModelLimits {
  std::string target;
  int sm_count = 0;
  /// As the driver gives it. Empty for any.
  std::string name = {};
  /// Where the figures come from.
  std::string source = {};
  /// The figures for host copies do not hold in a virtual machine.
  bool bare_metal = false;
  std::map<Check, Figure> figures = {};
  /// Such as "the built-in h100.json". Not stored.
  std::string file = {};

  bool matches(const Gpu& gpu) const {
    return target == gpu.target && sm_count == gpu.sm_count && (name.empty() || name == gpu.name);
  }
  bool operator==(const ModelLimits&) const = default;
};

/// Throws InputError, which starts with `file`.
std::vector<ModelLimits> parse_limits(std::string_view text, const std::string& file);
std::string print_limits(std::span<const ModelLimits> models);

const std::vector<ModelLimits>& built_in_limits();

extern const FileKind kLimitsFile;

}  // namespace kw::health

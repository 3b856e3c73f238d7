#pragma once

#include "harness/run/kernel_context.h"

namespace kw {

/// Counts, diagnoses or samples one call.
struct ProfileRequest {
  static constexpr const char* kStage = "profile";
  KernelRequest kernel;
  /// Lists with commas.
  std::string metrics = {};
  std::string expect = {};
  bool whole_call = false;
  bool sample = false;
  double interval_us = 0;
  std::int64_t capacity = 0;
  std::int64_t calls = 0;
  std::uint64_t seed = 0;
};
KW_JSON_FIELDS(ProfileRequest, kernel, metrics, expect, whole_call, sample, interval_us, capacity,
               calls, seed)

StageResult run_stage(const ProfileRequest& request, const KernelContext& context);

}  // namespace kw

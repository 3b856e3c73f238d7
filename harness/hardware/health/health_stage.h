#pragma once

#include <string>
#include <vector>

#include "harness/hardware/health/measurement.h"
#include "harness/results/stage_result.h"

// The worker's side of `health`.
namespace kw::health {

/// `device` and `targets` are as in HealthOptions. The result's details are `gpus`, and the
/// `device` of a report; its notes say why there is no GPU.
struct SurveyRequest {
  static constexpr const char* kStage = "survey";
  std::string device;
  std::vector<std::string> targets;
};
KW_JSON_FIELDS(SurveyRequest, device, targets)

/// There is a setup for each GPU. The result's details are `measurements`.
struct MeasureRequest {
  static constexpr const char* kStage = "health";
  Check check = Check::read;
  std::vector<Gpu> gpus;
  std::vector<MemorySetup> setups;
};
KW_JSON_FIELDS(MeasureRequest, check, gpus, setups)

StageResult run_stage(const SurveyRequest& request);
StageResult run_stage(const MeasureRequest& request);

}  // namespace kw::health

#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/hardware/health/measurement.h"
#include "harness/results/stage_result.h"
#include "harness/worker/case.h"

// The worker's side of `health`.
namespace kw::health {

/// `device` and `targets` are as in HealthOptions. The answer's details are `gpus`, and the
/// `device` of a report; its notes say why there is no GPU.
Case survey_case(const std::string& device, std::span<const std::string> targets);

/// There is a setup for each GPU. The answer's details are `measurements`.
Case measure_case(Check check, std::span<const Gpu> gpus, std::span<const MemorySetup> setups);

StageResult answer(const Case& job);

}  // namespace kw::health

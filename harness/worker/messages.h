#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/results/stage_result.h"
#include "harness/worker/case.h"

// What passes between a session and its worker. Both are the same library, so there is no version.
namespace kw {

/// With no case, the worker opens the device, and the details of its result describe that device.
struct Request {
  Placement placement;
  std::optional<Case> job;
};

std::string encode_request(const Request& request);
Request decode_request(std::string_view bytes);

std::string encode_result(const StageResult& result);
StageResult decode_result(std::string_view bytes);

}  // namespace kw

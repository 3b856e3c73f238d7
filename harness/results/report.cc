#include "harness/results/report.h"

#include <algorithm>
#include <utility>

#include "harness/device/open_device.h"
#include "kernwright/error.h"

namespace kw {

Json device_json(const DeviceInfo& device) {
  return {{"kind", to_string(device.kind)},
          {"id", to_string(DeviceSpec{device.kind, device.ordinal})},
          {"name", device.name},
          {"target", device.target.arch},
          {"model", device.target.name},
          {"warp_width", device.target.warp_width},
          {"sm_count", device.target.sm_count},
          {"memory_bytes", device.memory_bytes}};
}

Json target_json(const Target& target) {
  return {{"kind", "none"}, {"target", target.arch}, {"model", target.name}};
}

JsonList message_list(std::span<const std::string> messages) {
  JsonList list;
  for (const std::string& message : messages) list.push_back({{"message", message}});
  return list;
}

Json result_json(const StageResult& result) {
  return joined_keys({{"kernel", result.kernel},
                      {"stage", result.stage},
                      {"status", to_string(result.status)},
                      {"ran_on", to_string(result.ran_on)},
                      {"findings", result.findings},
                      {"notes", message_list(result.notes)}},
                     result.details);
}

Json report_json(Json device, std::span<const StageResult> results) {
  JsonList records(results.size());
  std::ranges::transform(results, records.begin(), result_json);
  return {
      {"schema", kReportSchema}, {"device", std::move(device)}, {"results", std::move(records)}};
}

Status parse_status(std::string_view word) {
  for (const Status status : {Status::pass, Status::fail, Status::inconclusive, Status::skipped}) {
    if (word == to_string(status)) return status;
  }
  throw InputError("'" + std::string(word) + "' is no status");
}

}  // namespace kw

#include "harness/results/report.h"

#include <algorithm>
#include <utility>

#include "harness/device/open_device.h"
#include "kernwright/error.h"

namespace kw {

Record device_record(const DeviceInfo& device) {
  return {{"kind", std::string(to_string(device.kind))},
          {"id", to_string(DeviceSpec{device.kind, device.ordinal})},
          {"name", device.name},
          {"target", device.target.arch},
          {"model", device.target.name},
          {"warp_width", std::int64_t{device.target.warp_width}},
          {"sm_count", std::int64_t{device.target.sm_count}},
          {"memory_bytes", device.memory_bytes}};
}

Record target_record(const Target& target) {
  return {{"kind", "none"}, {"target", target.arch}, {"model", target.name}};
}

Record result_record(const StageResult& result) {
  std::vector<Record> findings;
  findings.reserve(result.findings.size());
  for (const Finding& finding : result.findings) {
    findings.push_back({{"kind", finding.kind}, {"message", finding.message}});
  }
  std::vector<Record> notes;
  notes.reserve(result.notes.size());
  for (const std::string& note : result.notes) notes.push_back({{"message", note}});
  Record record{{"kernel", result.kernel},
                {"stage", result.stage},
                {"status", std::string(to_string(result.status))},
                {"ran_on", std::string(to_string(result.ran_on))},
                {"findings", std::move(findings)},
                {"notes", std::move(notes)}};
  record.insert(record.end(), result.details.begin(), result.details.end());
  return record;
}

Record report_record(Record device, std::span<const StageResult> results) {
  std::vector<Record> records(results.size());
  std::ranges::transform(results, records.begin(), result_record);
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

#pragma once

#include <span>
#include <vector>

#include "harness/results/stage_result.h"

// The JSON that commands write, which docs/commands.md describes.
namespace kw {

inline constexpr std::int64_t kReportSchema = 1;

Record device_record(const DeviceInfo& device);
/// For a stage that uses no device: its `kind` is "none".
Record target_record(const Target& target);

/// The keys that every result has, then the stage's own.
Record result_record(const StageResult& result);

Record report_record(Record device, std::span<const StageResult> results);

/// Reads a result's `status`. Throws InputError for any other word.
Status parse_status(std::string_view word);

}  // namespace kw

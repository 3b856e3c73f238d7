#pragma once

#include <span>
#include <vector>

#include "harness/results/stage_result.h"

// The JSON that commands write, which docs/commands.md describes.
namespace kw {

inline constexpr std::int64_t kReportSchema = 1;

Json device_json(const DeviceInfo& device);
/// For a stage that uses no device: its `kind` is "none".
Json target_json(const Target& target);

/// An object with the key `message` for each.
JsonList message_list(std::span<const std::string> messages);

/// The keys that every result has, then the stage's own.
Json result_json(const StageResult& result);

Json report_json(Json device, std::span<const StageResult> results);

/// Reads a result's `status`. Throws InputError for any other word.
Status parse_status(std::string_view word);

}  // namespace kw

#pragma once

#include <span>
#include <vector>

#include "harness/results/json.h"
#include "kernwright/counters.h"

// Metrics as they stand in a result's details.
namespace kw {

/// Adds `metrics`, and `instances` if any metric has them.
void add_metrics(Json& record, std::span<const Metric> metrics);

JsonList ranges_json(std::span<const ProfileRange> ranges);
std::vector<ProfileRange> read_ranges(const JsonList& records);

}  // namespace kw

#pragma once

#include <span>
#include <vector>

#include "harness/results/record.h"
#include "kernwright/counters.h"

// Metrics as they stand in a result's details.
namespace kw {

/// Adds `metrics`, and `instances` if any metric has them.
void add_metrics(Record& record, std::span<const Metric> metrics);

std::vector<Record> range_records(std::span<const ProfileRange> ranges);
std::vector<ProfileRange> read_ranges(const std::vector<Record>& records);

}  // namespace kw

#pragma once

#include <span>
#include <vector>

#include "harness/results/stage_result.h"
#include "harness/results/table.h"

namespace kw {

/// A row for each result: its kernel and axes, the details that `figures` name, and its status.
Table result_table(std::span<const StageResult> results, const std::vector<Table::Column>& figures);

Table bench_table(std::span<const StageResult> results);

}  // namespace kw

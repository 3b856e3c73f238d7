#pragma once

#include "harness/results/page/entries.h"
#include "harness/results/page/markup.h"

namespace kw::page {

/// A chart over time for each metric of a sampled profile, and their totals.
Markup timelines(const Entry& entry);

/// The keys of the records' `metrics`, each once, in the order of their first.
std::vector<std::string> metric_names(std::span<const Json> records);

}  // namespace kw::page

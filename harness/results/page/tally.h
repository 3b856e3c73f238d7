#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/results/outcome.h"
#include "harness/results/page/entries.h"

namespace kw::page {

const Outcome& outcome_of(const Entry& entry);

/// `kOutcomes`, the gravest first.
std::vector<const Outcome*> gravest_outcomes();

std::size_t count_of(const Entries& entries, const Outcome& outcome);

/// Such as "2 failed, 40 passed".
std::string tally_text(const Entries& entries);

/// "on a GPU", "on the emulator" or "not run".
std::string_view place_text(RanOn ran_on);

}  // namespace kw::page

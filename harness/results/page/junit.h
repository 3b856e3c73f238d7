#pragma once

#include <string>

#include "harness/results/page/entries.h"

namespace kw::page {

/// A suite for each stage of each file, and a case for each result. JUnit has no word for
/// `inconclusive`, so that is skipped, and says why.
std::string to_junit(const Entries& entries);

}  // namespace kw::page

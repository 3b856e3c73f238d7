#pragma once

#include <map>
#include <string>

#include "harness/correctness/golden/change.h"
#include "harness/correctness/golden/outline.h"

namespace kw::golden {

using Renames = std::map<std::string, std::string, std::less<>>;

/// Adds what differs between two sources, besides comments and spacing, to the evidence and the
/// signature. Returns the new names of what is declared outside any block.
Renames compare_code(const Outline& old_code, const Outline& new_code, Change& change);

}  // namespace kw::golden

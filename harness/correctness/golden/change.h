#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/correctness/golden/format.h"

namespace kw::golden {

/// The gravest first.
enum class ChangeKind : std::uint8_t { barriers, memory, arithmetic, schedule, names };

/// Also the kind of the finding.
std::string_view to_string(ChangeKind kind);

struct Change {
  /// The gravest, but a new schedule accounts for whatever changes with it in generated code.
  ChangeKind kind = ChangeKind::names;
  /// For each kind that is present, lines such as "- __syncthreads();" or "lane -> lane_id".
  std::map<ChangeKind, std::vector<std::string>> evidence;
  /// The same for the same change in another kernel.
  std::string signature;
};

/// Sorts the difference between two goldens that are not the same.
Change classify(const Golden& before, const Golden& after);

}  // namespace kw::golden

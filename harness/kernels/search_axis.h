#pragma once

#include <string>
#include <vector>

#include "support/settings.h"

namespace kw {

/// The values to try for one knob or param. An empty one leaves it to its default.
struct SearchAxis {
  std::string name;
  std::vector<std::string> values;
};

/// A step from one candidate to another that may be faster.
struct Move {
  /// The same for like steps from any candidate.
  std::string label;
  Settings settings;
};

}  // namespace kw

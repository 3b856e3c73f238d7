#pragma once

#include <string>
#include <vector>

namespace kw {

/// The values to try for one knob or param. An empty one leaves it to its default.
struct SearchAxis {
  std::string name;
  std::vector<std::string> values;
};

}  // namespace kw

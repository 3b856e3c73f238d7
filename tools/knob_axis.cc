#include "tools/knob_axis.h"

#include <fmt/core.h>

#include "codegen/schedule/schedule.h"
#include "kernwright/error.h"
#include "support/suggest.h"

namespace kw::cli {

std::string knob_of(std::string_view axis) {
  constexpr std::string_view kPrefix = "schedule.";
  return std::string(axis.substr(axis.starts_with(kPrefix) ? kPrefix.size() : 0));
}

void check_knob_axis(const Axis& axis, std::span<const std::string_view> params) {
  const std::string knob = knob_of(axis.name);
  try {
    for (const std::string& value : axis.values) parse_overrides(fmt::format("{}={}", knob, value));
  } catch (const InputError& error) {
    throw InputError(fmt::format("the axis '{}' is no param{}, and as a knob: {}", axis.name,
                                 params.empty() ? "" : " (there are: " + join_names(params) + ")",
                                 error.what()));
  }
}

}  // namespace kw::cli

#include "harness/hardware/health/measurement.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernwright/error.h"
#include "support/suggest.h"

namespace kw::health {

Check parse_check(std::string_view name) {
  const auto* const found = std::ranges::find(kCheckNames, name);
  if (found != kCheckNames.end()) return static_cast<Check>(found - kCheckNames.begin());
  throw InputError(fmt::format("unknown check '{}' (known: {}){}", name, join_names(kCheckNames),
                               did_you_mean(name, kCheckNames)));
}

Json setup_json(const MemorySetup& setup) {
  return {{"block", setup.block},
          {"unroll", setup.unroll},
          {"non_temporal", name_of(setup.non_temporal)},
          {"buffer_bytes", setup.buffer_bytes}};
}

}  // namespace kw::health

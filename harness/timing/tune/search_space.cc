#include "harness/timing/tune/search_space.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernwright/error.h"

namespace kw {

std::vector<Move> SearchSpace::moves(const Settings& from) const {
  Settings home = from;
  std::size_t longest = 0;
  for (const SearchAxis& axis : axes()) {
    home.emplace(axis.name, axis.values.front());
    longest = std::max(longest, axis.values.size());
  }
  std::vector<Move> moves{{"home", home}};
  // Further steps are left to the fallback, or one long axis would fill memory with its moves.
  constexpr std::size_t kLongestStep = 16;
  for (std::size_t step = 1; step < std::min(longest, kLongestStep); ++step) {
    for (const SearchAxis& axis : axes()) {
      const std::size_t count = axis.values.size();
      if (2 * step > count) continue;
      const std::size_t at = std::ranges::find(axis.values, home[axis.name]) - axis.values.begin();
      for (const std::size_t shift : {step, count - step}) {
        moves.push_back({fmt::format("{}+{}", axis.name, shift),
                         merged(home, {{axis.name, axis.values[(at + shift) % count]}})});
      }
    }
  }
  return moves;
}

Settings SearchSpace::simplified(Settings settings) const {
  const std::string fingerprint = build(settings).fingerprint;
  for (const auto& [name, value] : Settings(settings)) {
    Settings fewer = settings;
    fewer.erase(name);
    try {
      if (build(fewer).fingerprint == fingerprint) settings = std::move(fewer);
    } catch (const InputError&) {
      continue;
    }
  }
  return build(settings).settings;
}

}  // namespace kw

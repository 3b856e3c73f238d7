#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "harness/timing/tune/search_space.h"

namespace kw {

/// Says what to try. It is asked well ahead of the results, and may repeat itself or propose what
/// is illegal.
class Strategy {
 public:
  virtual ~Strategy() = default;
  /// Nothing once the whole space has been proposed.
  virtual std::optional<Settings> next() = 0;
  /// Told of each candidate that was right, also of those that it did not propose.
  virtual void observe(const Settings& /*settings*/, double /*us*/) {}
};

/// Every combination of the axes: those that differ from the first values in fewer axes first.
std::unique_ptr<Strategy> exhaustive_strategy(const SearchSpace& space);
/// The same combinations, each at most once.
std::unique_ptr<Strategy> random_strategy(const SearchSpace& space, std::uint64_t seed);
/// Takes moves from the fastest candidate so far, and now and then from the best of another family.
/// When it has no move left, it goes on at random.
std::unique_ptr<Strategy> guided_strategy(const SearchSpace& space, std::uint64_t seed);

/// Throws InputError for an unknown name.
void check_strategy_name(std::string_view name);
/// The space must outlive it.
std::unique_ptr<Strategy> make_strategy(std::string_view name, const SearchSpace& space,
                                        std::uint64_t seed);

}  // namespace kw

#include "harness/timing/tune/strategy.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <random>
#include <set>

#include "kernwright/error.h"
#include "support/suggest.h"

namespace kw {
namespace {

/// An index into each axis's values.
using Indices = std::vector<std::size_t>;

Settings settings_at(const std::vector<SearchAxis>& axes, const Indices& point) {
  Settings settings;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::string& value = axes[i].values[point[i]];
    if (!value.empty()) settings[axes[i].name] = value;
  }
  return settings;
}

class Exhaustive final : public Strategy {
 public:
  explicit Exhaustive(const std::vector<SearchAxis>& axes) : point_(axes.size()) {
    const auto can_move = [](const SearchAxis& axis) { return axis.values.size() > 1; };
    std::ranges::copy_if(axes, std::back_inserter(axes_), can_move);
    moved_.resize(axes_.size());
    std::ranges::remove_copy_if(axes, std::back_inserter(axes_), can_move);
  }

  std::optional<Settings> next() override {
    if (is_done_) return std::nullopt;
    Settings settings = settings_at(axes_, point_);
    is_done_ = !next_values() && !next_axes();
    return settings;
  }

 private:
  bool next_values() {
    for (std::size_t i = 0; i < moved_.size(); ++i) {
      if (moved_[i] == 0) continue;
      if (++point_[i] < axes_[i].values.size()) return true;
      point_[i] = 1;
    }
    return false;
  }

  bool next_axes() {
    if (!std::ranges::prev_permutation(moved_).found) {
      const auto unmoved = std::ranges::find(moved_, 0);
      if (unmoved == moved_.end()) return false;
      *unmoved = 1;
    }
    std::ranges::copy(moved_, point_.begin());
    return true;
  }

  std::vector<SearchAxis> axes_;
  Indices point_;
  /// 1 for each axis that is off its first value.
  Indices moved_;
  bool is_done_ = false;
};

class Random final : public Strategy {
 public:
  Random(const std::vector<SearchAxis>& axes, std::uint64_t seed) : axes_(axes), bits_(seed) {
    for (const SearchAxis& axis : axes_) points_ *= static_cast<double>(axis.values.size());
  }

  std::optional<Settings> next() override {
    if (static_cast<double>(drawn_.size()) >= points_) return std::nullopt;
    Indices point(axes_.size());
    // Knobs that are all set at random seldom fit together, so at first most keep their defaults.
    for (bool is_first = true; is_first || drawn_.contains(point); is_first = false) {
      for (std::size_t i = 0; i < axes_.size(); ++i) {
        const bool keeps = is_first && axes_[i].values[0].empty() && bits_() % 3 != 0;
        point[i] = keeps ? 0 : bits_() % axes_[i].values.size();
      }
    }
    drawn_.insert(point);
    return settings_at(axes_, point);
  }

 private:
  std::vector<SearchAxis> axes_;
  std::mt19937_64 bits_;
  double points_ = 1;
  std::set<Indices> drawn_;
};

}  // namespace

std::unique_ptr<Strategy> exhaustive_strategy(const SearchSpace& space) {
  return std::make_unique<Exhaustive>(space.axes());
}

std::unique_ptr<Strategy> random_strategy(const SearchSpace& space, std::uint64_t seed) {
  return std::make_unique<Random>(space.axes(), seed);
}

void check_strategy_name(std::string_view name) {
  constexpr std::array<std::string_view, 3> kNames = {"guided", "random", "exhaustive"};
  if (std::ranges::count(kNames, name) != 0) return;
  throw InputError(fmt::format("unknown strategy '{}' (there are: {}){}", name, join_names(kNames),
                               did_you_mean(name, kNames)));
}

std::unique_ptr<Strategy> make_strategy(std::string_view name, const SearchSpace& space,
                                        std::uint64_t seed) {
  check_strategy_name(name);
  if (name == "exhaustive") return exhaustive_strategy(space);
  return name == "random" ? random_strategy(space, seed) : guided_strategy(space, seed);
}

}  // namespace kw

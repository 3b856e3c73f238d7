#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "harness/timing/tune/strategy.h"

namespace kw {
namespace {

/// A candidate must win by this much to draw the search to itself, or noise would.
constexpr double kLeastLead = 0.003;
/// One proposal in this many comes from another family, if that is no more than this much slower.
constexpr int kRivalsTurn = 4;
constexpr double kSlowestRival = 1.3;

class Guided final : public Strategy {
 public:
  Guided(const SearchSpace& space, std::uint64_t seed)
      : space_(space), fallback_(random_strategy(space, seed)) {}

  std::optional<Settings> next() override {
    const bool is_rivals_turn = ++proposals_ % kRivalsTurn == 0;
    while (!open_.empty()) {
      const auto base = is_rivals_turn ? best_rival() : open_.begin();
      if (auto settings = take_move(base->second)) return settings;
      open_.erase(base);
    }
    return fallback_->next();
  }

  void observe(const Settings& settings, double us) override {
    proposed_.insert(settings);
    const bool leads = us < (1 - kLeastLead) * best_us_;
    if (leads) {
      best_us_ = us;
      // The step that helped may help again.
      if (const auto step = steps_.find(settings); step != steps_.end()) --uses_[step->second];
    }
    open_.emplace(std::max(us, best_us_), Base{settings, space_.family(settings)});
  }

 private:
  struct Base {
    Settings settings;
    std::string family;
    std::optional<std::vector<Move>> moves = {};
  };
  /// The fastest first; of equals, the earliest.
  using Bases = std::multimap<double, Base>;

  Bases::iterator best_rival() {
    const auto rival = std::ranges::find_if(open_, [&](const auto& base) {
      return base.second.family != open_.begin()->second.family;
    });
    return rival != open_.end() && rival->first < kSlowestRival * best_us_ ? rival : open_.begin();
  }

  /// The step that has been taken least, so that a new leader does not start the list again.
  std::optional<Settings> take_move(Base& base) {
    if (!base.moves) base.moves = space_.moves(base.settings);
    const auto uses = [&](const Move& move) { return uses_[base.family + move.label]; };
    while (!base.moves->empty()) {
      const auto least = std::ranges::min_element(*base.moves, {}, uses);
      Move move = std::move(*least);
      base.moves->erase(least);
      if (!proposed_.insert(move.settings).second) continue;
      ++uses_[steps_[move.settings] = base.family + move.label];
      return std::move(move.settings);
    }
    return std::nullopt;
  }

  const SearchSpace& space_;
  std::unique_ptr<Strategy> fallback_;
  /// The candidates that may still have moves.
  Bases open_;
  double best_us_ = std::numeric_limits<double>::infinity();
  std::set<Settings> proposed_;
  /// The step that led to each proposal, and how often each step has been taken.
  std::map<Settings, std::string> steps_;
  std::map<std::string, int> uses_;
  int proposals_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> guided_strategy(const SearchSpace& space, std::uint64_t seed) {
  return std::make_unique<Guided>(space, seed);
}

}  // namespace kw

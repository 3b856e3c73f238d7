#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "harness/timing/tune/journal.h"
#include "harness/timing/tune/strategy.h"
#include "harness/timing/tune/trial_runner.h"

namespace kw {

/// Settings that never became a candidate.
struct Discards {
  std::int64_t illegal = 0;
  /// Their code equals an earlier candidate's.
  std::int64_t repeated = 0;
  /// The first illegal settings, and why.
  std::string example = {};
};

/// Keeps a few of a strategy's candidates compiled ahead of the device, with a thread for each of
/// the runner's compilers.
class CompileQueue {
 public:
  struct Item {
    Candidate candidate;
    /// A failure, if it did not compile.
    TrialResult compiled;
  };

  /// `first` come before the strategy's. Nothing in `tried` comes again. `seconds_left` is
  /// asked by every thread, so that one slow compiler cannot hold up the end of the search.
  CompileQueue(const SearchSpace& space, Strategy& strategy, TrialRunner& runner,
               std::deque<Settings> first, const std::vector<Trial>& tried,
               std::function<double()> seconds_left);
  /// Waits for the compilers.
  ~CompileQueue();

  /// Nothing if there is none in time, or the strategy has no more.
  std::optional<Item> take(double seconds);
  /// For the strategy, which only this may call.
  void observe(const Settings& settings, double us);

  bool is_exhausted();
  Discards discards();

 private:
  void work(int compiler);
  std::optional<Item> make(const Settings& settings, int compiler);
  bool has_ended() const { return is_dry_ && in_hand_ == 0; }

  const SearchSpace& space_;
  Strategy& strategy_;
  TrialRunner& runner_;
  std::function<double()> seconds_left_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Settings> first_;
  std::set<Settings> proposed_;
  std::set<std::string> fingerprints_;
  std::deque<Item> ready_;
  std::size_t in_hand_ = 0;
  bool is_dry_ = false;
  bool is_stopping_ = false;
  Discards discards_;
  std::exception_ptr error_;
  /// Last, so that they end before the rest does.
  std::vector<std::jthread> threads_;
};

}  // namespace kw

#include "harness/timing/tune/compile_queue.h"

#include <algorithm>
#include <chrono>

#include "kernwright/error.h"

namespace kw {

CompileQueue::CompileQueue(const SearchSpace& space, Strategy& strategy, TrialRunner& runner,
                           std::deque<Settings> first, const std::vector<Trial>& tried,
                           std::function<double()> seconds_left)
    : space_(space),
      strategy_(strategy),
      runner_(runner),
      seconds_left_(std::move(seconds_left)),
      first_(std::move(first)) {
  for (const Trial& trial : tried) {
    if (!trial.settings.empty()) proposed_.insert(trial.settings);
    fingerprints_.insert(trial.fingerprint);
    if (trial.result.passed()) strategy_.observe(trial.settings, trial.result.span_us);
  }
  for (int compiler = 0; compiler < runner.compilers(); ++compiler) {
    threads_.emplace_back([this, compiler] {
      try {
        work(compiler);
      } catch (...) {
        const std::lock_guard lock(mutex_);
        error_ = std::current_exception();
        changed_.notify_all();
      }
    });
  }
}

CompileQueue::~CompileQueue() {
  const std::lock_guard lock(mutex_);
  is_stopping_ = true;
  changed_.notify_all();
}

void CompileQueue::work(int compiler) {
  // Further ahead, a guided strategy would be steering by old results.
  const std::size_t most_ahead = runner_.compilers() + 1;
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_stopping_ || in_hand_ + ready_.size() < most_ahead; });
    if (is_stopping_) return;
    const std::optional<Settings> settings = first_.empty() ? strategy_.next() : first_.front();
    if (!first_.empty()) first_.pop_front();
    if (!settings) {
      is_dry_ = true;
      changed_.notify_all();
      return;
    }
    if (!proposed_.insert(*settings).second) continue;
    ++in_hand_;
    lock.unlock();
    std::optional<Item> item = make(*settings, compiler);
    lock.lock();
    --in_hand_;
    if (item) ready_.push_back(std::move(*item));
    changed_.notify_all();
  }
}

std::optional<CompileQueue::Item> CompileQueue::make(const Settings& settings, int compiler) {
  Candidate candidate;
  try {
    candidate = space_.build(settings);
  } catch (const InputError& error) {
    const std::lock_guard lock(mutex_);
    if (discards_.illegal++ == 0) discards_.example = to_string(settings) + ": " + error.what();
    return std::nullopt;
  } catch (const InternalError& error) {
    return Item{{settings, to_string(settings)}, {"internal_error", error.what()}};
  }
  if (const std::lock_guard lock(mutex_); !fingerprints_.insert(candidate.fingerprint).second) {
    ++discards_.repeated;
    return std::nullopt;
  }
  // Most end within this, and a compiler that is stopped must start again for the next kernel.
  constexpr double kGraceSeconds = 1.5;
  TrialResult compiled =
      runner_.compile(candidate, compiler, std::max(seconds_left_(), 0.0) + kGraceSeconds);
  return Item{std::move(candidate), std::move(compiled)};
}

std::optional<CompileQueue::Item> CompileQueue::take(double seconds) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::duration<double>(seconds),
                    [&] { return error_ || !ready_.empty() || has_ended(); });
  if (error_) std::rethrow_exception(error_);
  if (ready_.empty()) return std::nullopt;
  Item item = std::move(ready_.front());
  ready_.pop_front();
  changed_.notify_all();
  return item;
}

void CompileQueue::observe(const Settings& settings, double us) {
  const std::lock_guard lock(mutex_);
  strategy_.observe(settings, us);
}

bool CompileQueue::is_exhausted() {
  const std::lock_guard lock(mutex_);
  return has_ended() && ready_.empty();
}

Discards CompileQueue::discards() {
  const std::lock_guard lock(mutex_);
  return discards_;
}

}  // namespace kw

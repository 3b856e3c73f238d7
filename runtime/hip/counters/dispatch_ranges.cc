#include "runtime/hip/counters/dispatch_ranges.h"

#include <fmt/core.h>
#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>

#include "kernwright/error.h"
#include "runtime/device/counters/range_tally.h"
#include "runtime/hip/counters/metric_set.h"

namespace kw {
namespace {

/// HIP fills and copies with kernels of its own, which a program does not think of as launches.
bool is_hips_own(std::string_view symbol) { return symbol.starts_with("__amd_rocclr_"); }

std::string kernel_name(std::string_view symbol) {
  constexpr std::string_view kDescriptorSuffix = ".kd";
  if (symbol.ends_with(kDescriptorSuffix)) symbol.remove_suffix(kDescriptorSuffix.size());
  return llvm::demangle(symbol);
}

/// The part that the SDK's threads share, and may hold for longer than the profile lasts.
class DispatchTally final : public DispatchListener {
 public:
  DispatchTally(CounterAgent& agent, const RangeRequest& request, std::chrono::seconds patience)
      : before_launch_(request.before_launch),
        patience_(patience),
        passes_(plan_passes(agent, CounterMode::ranges, request.metrics)),
        tally_(request) {
    configs_.reserve(passes_.size());
    for (const MetricPass& pass : passes_) configs_.push_back(agent.configure(counter_ids(pass)));
  }

  CounterConfig before_dispatch(std::uint64_t dispatch,
                                const std::string& symbol) noexcept override {
    std::unique_lock lock(mutex_);
    if (closed_) return 0;
    if (before_launch_) tell_caller(lock);
    if (!counting_ || is_hips_own(symbol)) return 0;
    try {
      std::vector<std::size_t> ranges = tally_.begin_launch(kernel_name(symbol));
      if (ranges.empty()) return 0;
      for (const std::size_t range : ranges) {
        if (!ranges_with_a_kernel_.insert(range).second) require_additive();
      }
      awaited_.emplace(dispatch, std::move(ranges));
      return configs_[pass_];
    } catch (...) {
      keep_failure();
      return 0;
    }
  }

  void after_dispatch(std::uint64_t dispatch,
                      const std::vector<CounterReading>& readings) noexcept override {
    const std::lock_guard lock(mutex_);
    const auto found = awaited_.find(dispatch);
    if (found == awaited_.end()) return;
    try {
      for (const ChosenMetric& metric : passes_[pass_]) {
        tally_.add(found->second, metric.from(readings));
      }
    } catch (...) {
      keep_failure();
    }
    awaited_.erase(found);
    changed_.notify_all();
  }

  void start() {
    const std::lock_guard lock(mutex_);
    tally_.begin_pass();
    ranges_with_a_kernel_.clear();
    counting_ = true;
  }

  bool stop() {
    std::unique_lock lock(mutex_);
    counting_ = false;
    try {
      await_records(lock);
      throw_failure();
      tally_.end_pass();
    } catch (...) {
      awaited_.clear();
      tally_.abandon_round();
      pass_ = 0;
      throw;
    }
    pass_ = (pass_ + 1) % passes_.size();
    if (pass_ == 0) tally_.end_round();
    return pass_ == 0;
  }

  void push(const std::string& name) {
    const std::lock_guard lock(mutex_);
    tally_.push(name);
  }

  void pop() {
    const std::lock_guard lock(mutex_);
    tally_.pop();
  }

  CountedRanges collect() {
    const std::lock_guard lock(mutex_);
    throw_failure();
    if (counting_ || pass_ != 0) {
      throw InputError(fmt::format("only {} of the {} passes that the metrics need have ended",
                                   pass_, passes_.size()));
    }
    return tally_.collect();
  }

  /// Afterwards `before_launch` does not run, so what it refers to may go.
  void close() {
    std::unique_lock lock(mutex_);
    closed_ = true;
    changed_.wait(lock, [&] { return callers_being_told_ == 0; });
  }

 private:
  void tell_caller(std::unique_lock<std::mutex>& lock) {
    ++callers_being_told_;
    lock.unlock();
    try {
      before_launch_();
      lock.lock();
    } catch (...) {
      lock.lock();
      keep_failure();
    }
    --callers_being_told_;
    changed_.notify_all();
  }

  void require_additive() const {
    for (const MetricPass& pass : passes_) {
      const auto metric = std::ranges::find(pass, false, &ChosenMetric::additive);
      if (metric == pass.end()) continue;
      throw InputError(
          fmt::format("cannot add up {}, over the kernels of a range: ask for counts, or give "
                      "each kernel its own range",
                      metric->with_definition()));
    }
  }

  /// A kernel's record follows its end. Waiting through HIP instead could deadlock, since this may
  /// run inside a launch.
  void await_records(std::unique_lock<std::mutex>& lock) {
    while (const std::size_t left = awaited_.size()) {
      if (changed_.wait_for(lock, patience_, [&] { return awaited_.size() != left; })) continue;
      throw UnavailableError(
          fmt::format("no counts came for {} of the kernels within {} s: one faulted, still runs, "
                      "or waits for another, though they run one at a time while profiled",
                      left, patience_.count()));
    }
  }

  /// No exception may pass through the SDK, so the first waits for `stop` or `collect`.
  void keep_failure() {
    if (!failure_) failure_ = std::current_exception();
  }

  void throw_failure() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  const std::function<void()> before_launch_;
  const std::chrono::seconds patience_;
  const std::vector<MetricPass> passes_;
  std::vector<CounterConfig> configs_;

  std::mutex mutex_;
  std::condition_variable changed_;
  RangeTally tally_;
  std::size_t pass_ = 0;
  bool counting_ = false;
  bool closed_ = false;
  int callers_being_told_ = 0;
  /// The ranges of each dispatch whose record has not come.
  std::map<std::uint64_t, std::vector<std::size_t>> awaited_;
  std::set<std::size_t> ranges_with_a_kernel_;
  std::exception_ptr failure_;
};

class DispatchRanges final : public RangeCounters {
 public:
  DispatchRanges(CounterAgent& agent, const RangeRequest& request, std::chrono::seconds patience)
      : agent_(agent),
        claim_(agent),
        tally_(std::make_shared<DispatchTally>(agent, request, patience)) {
    agent.watch_dispatches(tally_);
  }

  ~DispatchRanges() override {
    // First, as a `before_launch` in progress may be waiting for records.
    tally_->close();
    agent_.unwatch_dispatches();
  }

  void start() override { tally_->start(); }
  bool stop() override { return tally_->stop(); }
  void push(const std::string& name) override { tally_->push(name); }
  void pop() override { tally_->pop(); }
  CountedRanges collect() override { return tally_->collect(); }

 private:
  CounterAgent& agent_;
  AgentClaim claim_;
  std::shared_ptr<DispatchTally> tally_;
};

}  // namespace

std::unique_ptr<RangeCounters> count_dispatches(CounterAgent& agent, const RangeRequest& request,
                                                std::chrono::seconds patience) {
  return std::make_unique<DispatchRanges>(agent, request, patience);
}

}  // namespace kw

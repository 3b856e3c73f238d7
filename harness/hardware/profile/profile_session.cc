#include <fmt/core.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>

#include "harness/hardware/profile/metrics.h"
#include "kernwright/error.h"
#include "kernwright/profile.h"
#include "runtime/device/device_access.h"

namespace kw {

class ProfileSession::State {
 public:
  State(const Device& device, const SessionOptions& options)
      : device_(DeviceAccess::backend(device)),
        named_(options.mode == RangeMode::named),
        max_nesting_(options.max_nesting) {
    constexpr int kMostRanges = 1 << 16;
    constexpr int kMostNesting = 16;
    if (options.max_ranges < 1 || options.max_ranges > kMostRanges || max_nesting_ < 1 ||
        max_nesting_ > kMostNesting) {
      throw InputError(fmt::format("max_ranges is from 1 to {}, and max_nesting from 1 to {}",
                                   kMostRanges, kMostNesting));
    }
    request_ = {.metrics = distinct_metrics(options.metrics),
                .named = named_,
                .max_ranges = options.max_ranges,
                .max_nesting = max_nesting_,
                .before_launch = [this] { before_launch(); }};
    Counters& counters = counters_of(*device_);
    if (named_) passes_ = counters.catalog(CounterMode::ranges)->passes(request_.metrics);
    counters_ = counters.count_ranges(request_);
  }

  /// Locks the session, and throws what went wrong at a launch, where it could not be thrown.
  std::unique_lock<std::recursive_mutex> enter() {
    std::unique_lock lock(mutex_);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (!counters_) throw UnavailableError("the session has lost its profiler; make a new one");
    return lock;
  }

  void start() {
    require(!counting_ && !wanted_, "the session has already started");
    for (Preserved& range : preserved_) {
      if (needs_pass_ && has_snapshot_) {
        device_->upload(range.memory, range.bytes.data(), range.bytes.size());
      } else {
        device_->download(range.bytes.data(), range.memory, range.bytes.size());
      }
    }
    has_snapshot_ = true;
    begin_pass();
  }

  bool stop() {
    require(counting_ && !is_async_, "`stop` comes after `start`");
    require(depth_ == 0, "a range is still open: `pop` it before `stop`");
    return end_pass();
  }

  /// After the work has thrown. No profiler can forget half a pass, so this takes a new one. It is
  /// called unlocked, since a launch may be waiting for the lock inside the old one.
  void start_afresh() {
    std::unique_lock lock(mutex_);
    counting_ = needs_pass_ = false;
    depth_ = 0;
    std::unique_ptr<RangeCounters> old = std::move(counters_);
    lock.unlock();
    old.reset();
    std::unique_ptr<RangeCounters> fresh = counters_of(*device_).count_ranges(request_);
    lock.lock();
    counters_ = std::move(fresh);
  }

  void preserve(void* memory, std::size_t bytes) {
    require(!counting_ && !needs_pass_, "`preserve` comes before the first pass");
    preserved_.push_back({memory, std::vector<std::byte>(bytes)});
  }

  void push(const std::string& name) {
    require(named_, "`push` needs a session with RangeMode::named");
    require(counting_, "`push` comes after `start`");
    if (depth_ == max_nesting_) {
      throw InputError(fmt::format("the range '{}' is nested deeper than max_nesting, which is {}",
                                   name, max_nesting_));
    }
    counters_->push(name);
    ++depth_;
  }

  void pop() {
    require(depth_ > (is_async_ ? 1 : 0), "`pop` comes after `push`");
    --depth_;
    counters_->pop();
  }

  void start_async(const std::string& name) {
    require(!wanted_ && (!counting_ || is_async_), "the session has already started");
    require(!needs_pass_ && passes_ <= 1, kNeedsPass);
    wanted_ = name;
    has_request_ = true;
  }

  void stop_async() {
    require(wanted_.has_value(), "`stop_async` comes after `start_async`");
    wanted_.reset();
    stop_wanted_ = true;
    has_request_ = true;
  }

  SessionRanges collect() {
    require(!wanted_ && (!counting_ || is_async_), "stop the session before `collect`");
    follow_requests();
    require(!needs_pass_, kNeedsPass);
    CountedRanges counted = counters_->collect();
    return {std::move(counted.ranges), counted.dropped};
  }

 private:
  static constexpr const char* kNeedsPass =
      "the metrics need another pass of the same work: use `replay`, or fewer metrics";

  struct Preserved {
    void* memory = nullptr;
    std::vector<std::byte> bytes;
  };

  static void require(bool holds, const char* message) {
    if (!holds) throw InputError(message);
  }

  void begin_pass() {
    counters_->start();
    counting_ = true;
  }

  bool end_pass() {
    counting_ = is_async_ = needs_pass_ = false;
    needs_pass_ = !counters_->stop();
    return !needs_pass_;
  }

  /// Other threads' launches wait until it is done, and the profiler's own pass by.
  void follow_requests() {
    if (!has_request_ || std::exchange(is_following_, true)) return;
    const auto finish = [](State* state) { state->has_request_ = state->is_following_ = false; };
    const std::unique_ptr<State, decltype(finish)> finished(this, finish);
    if (std::exchange(stop_wanted_, false) && is_async_) {
      for (; depth_ > 0; --depth_) counters_->pop();
      end_pass();
    }
    if (!wanted_ || counting_) return;
    require(!needs_pass_, kNeedsPass);
    begin_pass();
    is_async_ = true;
    has_snapshot_ = false;
    if (named_) push(*wanted_);
  }

  void before_launch() noexcept {
    if (!has_request_) return;
    const std::lock_guard lock(mutex_);
    try {
      follow_requests();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  std::shared_ptr<DeviceBackend> device_;
  bool named_;
  int max_nesting_;
  RangeRequest request_;
  /// Of named ranges.
  int passes_ = 1;
  std::atomic<bool> has_request_ = false;
  /// Guards the rest. The profiler may launch kernels of its own while it is held.
  std::recursive_mutex mutex_;
  std::vector<Preserved> preserved_;
  bool has_snapshot_ = false;
  bool is_following_ = false;
  bool counting_ = false;
  bool is_async_ = false;
  bool needs_pass_ = false;
  int depth_ = 0;
  /// The range's name, from `start_async` until `stop_async`.
  std::optional<std::string> wanted_;
  bool stop_wanted_ = false;
  std::exception_ptr failure_;
  /// Last, so that launches stop calling before the rest is gone.
  std::unique_ptr<RangeCounters> counters_;
};

ProfileSession::ProfileSession(const Device& device, const SessionOptions& options)
    : state_(std::make_unique<State>(device, options)) {}

ProfileSession::~ProfileSession() = default;

void ProfileSession::start() {
  const auto lock = state_->enter();
  state_->start();
}

bool ProfileSession::stop() {
  const auto lock = state_->enter();
  return state_->stop();
}

void ProfileSession::replay(const std::function<void()>& work) {
  do {
    start();
    try {
      work();
    } catch (...) {
      state_->start_afresh();
      throw;
    }
  } while (!stop());
}

void ProfileSession::preserve(void* memory, std::size_t bytes) {
  const auto lock = state_->enter();
  state_->preserve(memory, bytes);
}

void ProfileSession::push(const std::string& name) {
  const auto lock = state_->enter();
  state_->push(name);
}

void ProfileSession::pop() {
  const auto lock = state_->enter();
  state_->pop();
}

void ProfileSession::start_async(const std::string& name) {
  const auto lock = state_->enter();
  state_->start_async(name);
}

void ProfileSession::stop_async() {
  const auto lock = state_->enter();
  state_->stop_async();
}

SessionRanges ProfileSession::collect() {
  const auto lock = state_->enter();
  return state_->collect();
}

}  // namespace kw

#include <chrono>
#include <cmath>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "harness/hardware/profile/metrics.h"
#include "kernwright/error.h"
#include "kernwright/profile.h"
#include "runtime/device/device_access.h"

namespace kw {
namespace {

SampleRequest request_for(const SamplingOptions& options, const DeviceInfo& device) {
  if (std::isnan(options.interval_us) || options.interval_us < 1 || options.interval_us > 1e6) {
    throw InputError("the sampling interval is from 1 us to 1 s");
  }
  if (std::isnan(options.flush_ms) || options.flush_ms <= 0 || options.flush_ms > 60'000) {
    throw InputError("flush_ms is above 0 and at most a minute");
  }
  if (options.capacity < 1 || options.capacity > 1 << 20) {
    throw InputError("the buffer holds from 1 to 1048576 samples");
  }
  std::vector<std::string> metrics = options.metrics;
  if (metrics.empty() && device.target.dialect == Dialect::hip) metrics = {"SQ_WAVES"};
  if (metrics.empty()) metrics = {"dram__bytes_read.sum", "dram__bytes_write.sum"};
  return {distinct_metrics(metrics), std::llround(options.interval_us * 1e3), options.capacity};
}

}  // namespace

class SamplingSession::State {
 public:
  State(const Device& device, const SamplingOptions& options,
        std::function<void(const SampleBatch&)> flush)
      : device_(DeviceAccess::backend(device)),
        flush_(std::move(flush)),
        period_(options.flush_ms),
        sampler_(counters_of(*device_).sample(request_for(options, device_->info()))),
        thread_([this](const std::stop_token& stop) { run(stop); }) {}

  SamplingSummary stop() {
    thread_.request_stop();
    if (thread_.joinable()) thread_.join();
    sampler_.reset();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return summary_;
  }

 private:
  void run(const std::stop_token& stop) noexcept {
    try {
      std::mutex mutex;
      std::condition_variable_any stopping;
      std::unique_lock lock(mutex);
      while (!stop.stop_requested()) {
        // After a large batch more may be waiting.
        if (flush_once() < kBusyBatch) stopping.wait_for(lock, stop, period_, [] { return false; });
      }
      sampler_->stop();
      while (flush_once() != 0) {
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  std::size_t flush_once() {
    DrainedSamples drained = sampler_->drain();
    const SampleBatch batch{std::move(drained.samples), drained.overflowed};
    summary_.samples += std::ssize(batch.samples);
    summary_.overflowed |= batch.overflowed;
    if (flush_ && (batch.overflowed || !batch.samples.empty())) flush_(batch);
    return batch.samples.size();
  }

  static constexpr std::size_t kBusyBatch = 1024;

  std::shared_ptr<DeviceBackend> device_;
  std::function<void(const SampleBatch&)> flush_;
  std::chrono::duration<double, std::milli> period_;
  /// The thread's own, until it is joined.
  std::unique_ptr<CounterSampler> sampler_;
  SamplingSummary summary_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

SamplingSession::SamplingSession(const Device& device, const SamplingOptions& options,
                                 std::function<void(const SampleBatch&)> flush)
    : state_(std::make_unique<State>(device, options, std::move(flush))) {}

SamplingSession::~SamplingSession() = default;

SamplingSummary SamplingSession::stop() { return state_->stop(); }

}  // namespace kw

#include "emulator/device/emulated_counters.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernwright/error.h"
#include "runtime/cuda/cupti_counters.h"
#include "runtime/device/counters/range_tally.h"
#include "support/suggest.h"

namespace kw::emulator {

struct EmulatedMetric {
  MetricInfo info;
  /// Null for what no kernel that the emulator accepts can do.
  std::int64_t Counts::* count = nullptr;
  double divisor = 1;
  bool without_atomics = false;
};

namespace {

std::vector<EmulatedMetric> metrics_of(const Target& target) {
  std::vector<EmulatedMetric> metrics;
  for (const auto& [name, count, description] : kCountNames) {
    metrics.push_back({{std::string(name), std::string(description)}, count});
  }
  const auto alias = [&](std::string name, std::int64_t Counts::* count) {
    const std::string_view own = std::ranges::find(kCountNames, count, &CountName::count)->name;
    metrics.push_back({{std::move(name), fmt::format("the same as {}", own)}, count});
  };
  if (target.dialect == Dialect::hip) {
    alias("SQ_WAVES", &Counts::warps);
    return metrics;
  }
  constexpr double kPartitionsPerSm = 4;
  alias("sm__warps_launched.sum", &Counts::warps);
  alias("smsp__warps_launched.sum", &Counts::warps);
  metrics.push_back({{"smsp__warps_launched.avg", "warps for each quarter of an SM"},
                     &Counts::warps,
                     kPartitionsPerSm * target.sm_count});
  for (const auto& [op, count] : {std::pair{"fadd", &Counts::f32_adds},
                                  {"fmul", &Counts::f32_muls},
                                  {"ffma", &Counts::f32_fmas},
                                  {"dadd", &Counts::f64_adds},
                                  {"dmul", &Counts::f64_muls},
                                  {"dfma", &Counts::f64_fmas}}) {
    alias(fmt::format("smsp__sass_thread_inst_executed_op_{}_pred_on.sum", op), count);
  }
  for (const auto& [op, count] :
       {std::pair{"ld", &Counts::global_sectors_read}, {"st", &Counts::global_sectors_written}}) {
    alias(fmt::format("l1tex__t_sectors_pipe_lsu_mem_global_op_{}.sum", op), count);
    metrics.back().info.description += ", without atomics";
    metrics.back().without_atomics = true;
  }
  metrics.push_back({{"sm__inst_executed_pipe_tensor.sum",
                      "zero, since the emulator refuses a kernel with tensor instructions"}});
  return metrics;
}

/// A GPU's metric is only unavailable here, and one that nobody knows is a mistake.
[[noreturn]] void refuse(const std::string& name, const std::vector<EmulatedMetric>& known,
                         const Target& target) {
  std::vector<std::string_view> names;
  names.reserve(known.size());
  for (const EmulatedMetric& metric : known) names.emplace_back(metric.info.name);
  const std::string hint = did_you_mean(name, names);
  try {
    cupti_catalog(target, CounterMode::ranges)->passes({name});
  } catch (const Error& error) {
    if (!hint.empty()) throw InputError(fmt::format("unknown metric '{}'{}", name, hint));
    if (dynamic_cast<const InputError*>(&error) != nullptr) throw;
  }
  throw UnavailableError(fmt::format(
      "the emulator does not count '{}'; use a GPU, or see `profile --list --device emulator`",
      name));
}

std::vector<EmulatedMetric> find_metrics(const std::vector<std::string>& names,
                                         const Target& target) {
  const std::vector<EmulatedMetric> known = metrics_of(target);
  std::vector<EmulatedMetric> found;
  for (const std::string& name : names) {
    const auto metric = std::ranges::find_if(
        known, [&](const EmulatedMetric& candidate) { return candidate.info.name == name; });
    if (metric == known.end()) refuse(name, known, target);
    found.push_back(*metric);
  }
  return found;
}

class Catalog final : public MetricCatalog {
 public:
  explicit Catalog(Target target) : target_(std::move(target)) {}

  std::vector<MetricInfo> list() override {
    std::vector<MetricInfo> infos;
    for (EmulatedMetric& metric : metrics_of(target_)) infos.push_back(std::move(metric.info));
    return infos;
  }

  int passes(const std::vector<std::string>& metrics) override {
    find_metrics(metrics, target_);
    return 1;
  }

 private:
  Target target_;
};

[[noreturn]] void refuse_sampling() {
  throw UnavailableError("the emulator keeps no time, so it cannot sample; use a GPU");
}

}  // namespace

class EmulatedCounters::Ranges final : public RangeCounters {
 public:
  Ranges(EmulatedCounters& owner, const RangeRequest& request)
      : owner_(owner),
        metrics_(find_metrics(request.metrics, owner.target_)),
        before_launch_(request.before_launch),
        tally_(request) {
    const std::lock_guard lock(owner_.mutex_);
    if (owner_.open_ != nullptr) throw UnavailableError("another session profiles this device");
    owner_.open_ = this;
  }
  ~Ranges() override {
    const std::lock_guard lock(owner_.mutex_);
    owner_.open_ = nullptr;
  }

  void start() override {
    const std::lock_guard lock(mutex_);
    tally_.begin_pass();
    counting_ = true;
  }
  bool stop() override {
    const std::lock_guard lock(mutex_);
    counting_ = false;
    tally_.end_round();
    return true;
  }
  void push(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    tally_.push(name);
  }
  void pop() override {
    const std::lock_guard lock(mutex_);
    tally_.pop();
  }
  CountedRanges collect() override {
    const std::lock_guard lock(mutex_);
    return tally_.collect();
  }

  bool begin_launch() {
    if (before_launch_) before_launch_();
    const std::lock_guard lock(mutex_);
    return counting_;
  }

  void add_launch(const std::string& kernel, const Counts& counts) {
    const std::lock_guard lock(mutex_);
    if (!counting_) return;
    const std::vector<std::size_t> ranges = tally_.begin_launch(kernel);
    for (const auto& [info, count, divisor, without_atomics] : metrics_) {
      const std::int64_t atomics = without_atomics ? counts.global_sectors_atomic : 0;
      tally_.add(ranges, {info.name, count != nullptr ? (counts.*count - atomics) / divisor : 0});
    }
  }

 private:
  EmulatedCounters& owner_;
  std::vector<EmulatedMetric> metrics_;
  std::function<void()> before_launch_;
  std::mutex mutex_;
  RangeTally tally_;
  bool counting_ = false;
};

std::unique_ptr<MetricCatalog> EmulatedCounters::catalog(CounterMode mode) {
  if (mode == CounterMode::samples) refuse_sampling();
  return std::make_unique<Catalog>(target_);
}

std::unique_ptr<RangeCounters> EmulatedCounters::count_ranges(const RangeRequest& request) {
  return std::make_unique<Ranges>(*this, request);
}

std::unique_ptr<CounterSampler> EmulatedCounters::sample(const SampleRequest& /*request*/) {
  refuse_sampling();
}

bool EmulatedCounters::begin_launch() {
  const std::lock_guard lock(mutex_);
  return open_ != nullptr && open_->begin_launch();
}

void EmulatedCounters::add_launch(const std::string& kernel, const Counts& counts) {
  const std::lock_guard lock(mutex_);
  if (open_ != nullptr) open_->add_launch(kernel, counts);
}

}  // namespace kw::emulator

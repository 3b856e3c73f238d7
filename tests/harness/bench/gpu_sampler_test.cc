#include "harness/timing/bench/gpu_sampler.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <deque>
#include <map>

#include "harness/timing/bench/cold_timer.h"
#include "harness/timing/bench/measure.h"
#include "kernwright/error.h"

namespace kw {
namespace {

using std::uint64_t;

/// An AMD GPU with one queue, in simulated time. Each call of the host takes 5 us, and work waits
/// for the host as well as for the work before it.
class QueueingGpu final : public DeviceBackend {
 public:
  static constexpr double kTicksPerUs = 25;
  static constexpr double kMhz = 1500;

  QueueingGpu() { info_.target.l2_bytes = 1024; }

  void enqueue_kernel(double us) {
    enqueue([this, us] { gpu_us_ += us; });
  }
  int gates = 0;
  int gates_given_up = 0;

  const DeviceInfo& info() const override { return info_; }
  Binary compile(const Program& /*program*/) override { return {}; }
  std::unique_ptr<Module> load(const Binary& /*binary*/) override {
    return std::make_unique<Names>();
  }

  void launch(KernelHandle kernel, const LaunchShape& /*shape*/, void** arguments,
              StreamHandle /*stream*/) override {
    const std::string& name = *static_cast<std::string*>(kernel);
    if (name == kEvictionKernel) return enqueue_kernel(80);
    uint64_t* first = *static_cast<uint64_t**>(arguments[0]);
    uint64_t* second = *static_cast<uint64_t**>(arguments[1]);
    const uint64_t ticks = *static_cast<uint64_t*>(arguments[2]);
    if (name == kClockKernel) {
      return enqueue([=, this] {
        *first = ticks / kTicksPerUs * kMhz;
        *second = ticks;
        gpu_us_ += ticks / kTicksPerUs;
      });
    }
    ++gates;
    EXPECT_EQ(*first, 0U) << "the gate starts shut";
    enqueue([=, this] {
      gpu_us_ = std::max(gpu_us_, host_us_);
      if (*first != 0) return;
      *second = 1;
      ++gates_given_up;
      gpu_us_ += ticks / kTicksPerUs;
    });
  }

  void synchronize(StreamHandle /*stream*/) override {
    for (; !queue_.empty(); queue_.pop_front()) {
      gpu_us_ = std::max(gpu_us_, queue_.front().first);
      queue_.front().second();
    }
    host_us_ = std::max(host_us_, gpu_us_);
  }

  void copy(void* to, void* from, std::size_t bytes, StreamHandle /*stream*/) override {
    enqueue([=] { std::memcpy(to, from, bytes); });
  }

  void* allocate(std::size_t bytes) override {
    return std::aligned_alloc(256, (bytes + 255) / 256 * 256);
  }
  void release(void* memory) noexcept override { std::free(memory); }
  void* allocate_pinned(std::size_t bytes) override { return allocate(bytes); }
  void release_pinned(void* memory) noexcept override { release(memory); }
  void upload(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  void download(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) override {}
  void fill(void* /*to*/, Scalar /*value*/, std::size_t /*count*/,
            StreamHandle /*stream*/) override {}
  StreamHandle create_stream() override { return nullptr; }
  void destroy_stream(StreamHandle /*stream*/) noexcept override {}
  void* create_event() override { return new double; }
  void destroy_event(void* event) noexcept override { delete static_cast<double*>(event); }
  void record_event(void* event, StreamHandle /*stream*/) override {
    enqueue([=, this] { *static_cast<double*>(event) = gpu_us_; });
  }
  double elapsed_us(void* start, void* end) override {
    synchronize(nullptr);
    return *static_cast<double*>(end) - *static_cast<double*>(start);
  }

 private:
  struct Names final : Module {
    KernelHandle kernel(const std::string& name) override { return &(names[name] = name); }
    std::map<std::string, std::string> names;
  };

  void enqueue(std::function<void()> work) { queue_.emplace_back(host_us_ += 5, std::move(work)); }

  DeviceInfo info_{
      .kind = DeviceKind::hip, .target = find_target("gfx942"), .peak_clock_khz = 2'000'000};
  std::deque<std::pair<double, std::function<void()>>> queue_;
  double host_us_ = 0;
  double gpu_us_ = 0;
};

Timing one_sample(GpuSampler& sampler, const Call& call) {
  sampler.warm_up(call);
  return sampler.cold(std::array{&call}).at(0);
}

TEST(GpuSampler, TheBlockingKernelKeepsLaunchCostOut) {
  QueueingGpu gpu;
  const Call call = [&](void*) { gpu.enqueue_kernel(2); };
  GpuSampler blocked(gpu, {});
  EXPECT_EQ(blocked.timer(), TimerKind::events);
  EXPECT_NEAR(one_sample(blocked, call).kernel_us, 2, 1e-6);
  EXPECT_NEAR(blocked.batch_us(call, 64), 2, 1e-6);
  EXPECT_EQ(gpu.gates_given_up, 0);

  gpu.gates = 0;
  GpuSampler open(gpu, {.blocking = Blocking::never});
  EXPECT_NEAR(one_sample(open, call).kernel_us, 10, 1e-6);
  EXPECT_GT(open.batch_us(call, 64), 5);
  EXPECT_EQ(gpu.gates, 0);
}

TEST(GpuSampler, ACallThatWaitsCostsOneTimeoutAndNoSample) {
  QueueingGpu gpu;
  GpuSampler sampler(gpu, {});
  const Call waits = [&](void*) {
    gpu.enqueue_kernel(100);
    gpu.synchronize(nullptr);
  };
  EXPECT_LT(one_sample(sampler, waits).kernel_us, 120);
  EXPECT_LT(sampler.batch_us(waits, 8), 120);
  EXPECT_EQ(gpu.gates_given_up, 1);
  EXPECT_THAT(sampler.notes(), testing::ElementsAre(testing::HasSubstr("--block never")));
}

TEST(GpuSampler, ACallThatThrowsOpensTheGate) {
  QueueingGpu gpu;
  GpuSampler sampler(gpu, {});
  const Call throws = [](void*) { throw InputError("no"); };
  EXPECT_THROW(sampler.cold(std::array{&throws}), InputError);
  gpu.synchronize(nullptr);
  EXPECT_EQ(gpu.gates, 1);
  EXPECT_EQ(gpu.gates_given_up, 0);
}

TEST(GpuSampler, FindsTheClockWhateverTheTimersRate) {
  QueueingGpu gpu;
  GpuSampler sampler(gpu, {});
  const Timing timing = one_sample(sampler, [](void*) {});
  EXPECT_NEAR(timing.clock_mhz, QueueingGpu::kMhz, 2);
  EXPECT_NEAR(timing.clock_share, 0.75, 0.001);
}

TEST(GpuSampler, CuptiThatIsAskedForIsNotReplaced) {
  QueueingGpu gpu;
  EXPECT_THROW(GpuSampler(gpu, {.timer = TimerKind::cupti}), UnavailableError);
}

TEST(ColdTimer, FallsBackToEvents) {
  QueueingGpu gpu;
  const LoadedProgram program(gpu, eviction_program(gpu.info().target));
  const DeviceMemory memory(gpu, 256);
  EXPECT_NEAR(ColdTimer(gpu).time(program, std::array{memory.get(), memory.get()}, 3).span_us, 80,
              1e-6);
}

}  // namespace
}  // namespace kw

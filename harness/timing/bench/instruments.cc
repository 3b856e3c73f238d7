#include "harness/timing/bench/instruments.h"

#include <array>
#include <atomic>

#include "kernwright/error.h"
#include "support/embedded_file.h"

namespace kw {

std::span<const EmbeddedFile> bench_sources();

struct Instruments::Mailbox {
  volatile std::uint64_t open;
  volatile std::uint64_t gave_up;
  volatile std::uint64_t cycles;
  volatile std::uint64_t ticks;
};

Program eviction_program(const Target& target) {
  constexpr std::uint32_t kThreads = 256;
  constexpr std::int64_t kVectorBytes = 16;
  // Caches do not evict strictly by age, so once their size is not enough.
  const std::int64_t vectors = 5 * (target.l2_bytes + target.l3_bytes) / kVectorBytes;
  const std::uint32_t blocks = target.sm_count * target.threads_per_sm / kThreads;
  return {.name = std::string(kEvictionKernel),
          .target = target,
          .source = std::string(bench_sources().front().text),
          .buffers = {{"ballast", BufferRole::input, DType::u8, vectors * kVectorBytes},
                      {"sink", BufferRole::output, DType::i32, 1}},
          .launches = {{.kernel = std::string(kEvictionKernel),
                        .arguments = {BufferArgument{0}, Scalar::from_int(DType::i64, vectors),
                                      BufferArgument{1}},
                        .grid = {1, 1, blocks},
                        .block = {kThreads}}}};
}

Program instruments_program(const Target& target) {
  return {.target = target, .source = std::string(bench_sources().back().text)};
}

Instruments::Instruments(DeviceBackend& device, StreamHandle stream)
    : device_(device),
      stream_(stream),
      pinned_(device.allocate_pinned(sizeof(Mailbox)), {&device}),
      mailbox_(static_cast<Mailbox*>(pinned_.get())) {
  if (mailbox_ == nullptr) throw UnavailableError("the device has no pinned memory");
  try {
    module_ = device.load(device.compile(instruments_program(device.info().target)));
    gate_ = module_->kernel(std::string(kGateKernel));
    clock_ = module_->kernel(std::string(kClockKernel));
  } catch (const InputError& error) {
    throw UnavailableError(error.what());
  }
  if (device.info().kind == DeviceKind::hip) find_tick_rate();
}

void Instruments::launch(KernelHandle kernel, volatile std::uint64_t& first,
                         volatile std::uint64_t& second, double microseconds) {
  std::array pointers{&first, &second};
  auto ticks = static_cast<std::uint64_t>(microseconds * ticks_per_us_);
  std::array<void*, 3> arguments{static_cast<void*>(&pointers[0]), static_cast<void*>(&pointers[1]),
                                 &ticks};
  device_.launch(kernel, {}, arguments.data(), stream_);
}

// HIP 5 cannot be asked for it.
void Instruments::find_tick_rate() {
  constexpr double kUsualTicksPerUs = 100;
  constexpr double kMicroseconds = 2000;
  ticks_per_us_ = kUsualTicksPerUs;
  clock_mhz();
  Event start(device_);
  Event end(device_);
  start.record(stream_);
  launch(clock_, mailbox_->cycles, mailbox_->ticks, kMicroseconds);
  end.record(stream_);
  const double elapsed_us = end.us_since(start);
  if (elapsed_us > 0) ticks_per_us_ = mailbox_->ticks / elapsed_us;
}

bool Instruments::blocked(const std::function<void()>& enqueue) {
  constexpr double kPatienceUs = 500'000;
  const auto set_open = [&](bool open) {
    mailbox_->open = open ? 1 : 0;
    std::atomic_thread_fence(std::memory_order_seq_cst);
  };
  mailbox_->gave_up = 0;
  set_open(false);
  try {
    launch(gate_, mailbox_->open, mailbox_->gave_up, kPatienceUs);
    enqueue();
  } catch (...) {
    set_open(true);
    throw;
  }
  set_open(true);
  device_.synchronize(stream_);
  return mailbox_->gave_up == 0;
}

double Instruments::clock_mhz() {
  constexpr double kMicroseconds = 8;
  mailbox_->ticks = 0;
  launch(clock_, mailbox_->cycles, mailbox_->ticks, kMicroseconds);
  device_.synchronize(stream_);
  const std::uint64_t ticks = mailbox_->ticks;
  return ticks == 0 ? 0 : mailbox_->cycles * ticks_per_us_ / ticks;
}

}  // namespace kw

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "runtime/device/handles.h"

namespace kw {

inline constexpr std::string_view kEvictionKernel = "kw_evict_l2";
inline constexpr std::string_view kGateKernel = "kw_gate";
inline constexpr std::string_view kClockKernel = "kw_clock";

/// Reads its one input, several times the size of L2, and writes nothing if that is all zeros.
/// Its grid runs along z alone, which tells its activities from those of the timed kernels.
Program eviction_program(const Target& target);

/// Only the source of the gate and the clock.
Program instruments_program(const Target& target);

/// Two small kernels that talk to the host through pinned memory.
class Instruments {
 public:
  /// Throws UnavailableError if the device cannot run them.
  Instruments(DeviceBackend& device, StreamHandle stream);

  /// Holds the stream back while `enqueue` runs, and then waits for it. False if the hold had to be
  /// given up, as it is after half a second if `enqueue` waits for the GPU.
  bool blocked(const std::function<void()>& enqueue);

  /// Measures the SM clock for a few microseconds, and waits for that.
  double clock_mhz();

 private:
  struct Mailbox;

  void launch(KernelHandle kernel, volatile std::uint64_t& first, volatile std::uint64_t& second,
              double microseconds);
  void find_tick_rate();

  DeviceBackend& device_;
  StreamHandle stream_;
  /// Before the module, whose destructor waits for its kernels.
  std::unique_ptr<void, ReturnToDevice<&DeviceBackend::release_pinned>> pinned_;
  Mailbox* mailbox_;
  std::unique_ptr<Module> module_;
  KernelHandle gate_ = nullptr;
  KernelHandle clock_ = nullptr;
  double ticks_per_us_ = 1000;
};

}  // namespace kw

#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "harness/run/placed_memory.h"
#include "harness/timing/bench/cold_timer.h"
#include "harness/timing/tune/answer_key.h"
#include "harness/timing/tune/trial_result.h"

namespace kw {

/// As `ColdTimer::time`. It is all that differs between tuning on a GPU and a test of the tuner.
using TrialTimer = std::function<Timing(const LoadedProgram& program,
                                        std::span<void* const> tensors, int samples)>;
using TimerMaker = std::function<TrialTimer(DeviceBackend& device)>;

/// Throws UnavailableError on a device that keeps no time.
TrialTimer make_cold_timer(DeviceBackend& device);

/// Checks and times one candidate after another for one graph, in this process.
class TrialMeasurer {
 public:
  /// `typical` is the default kernel.
  TrialMeasurer(const Graph& graph, const Program& typical, DeviceBackend& device, TrialTimer timer,
                std::uint64_t seed);

  /// A candidate whose first few samples are over `cutoff_us` gets no more; with 0 there is no such
  /// test. A fault throws ExecutionError only if the device is of no more use.
  TrialResult measure(Program program, double cutoff_us);

  /// Whether a candidate has written to what the next would be checked against.
  bool is_spoilt() const { return is_spoilt_; }

 private:
  /// A buffer between two guard zones.
  class Guarded {
   public:
    Guarded(DeviceBackend& device, std::size_t bytes, std::size_t alignment = 0);
    void* get() const { return memory_.get(); }
    void fill(std::uint8_t byte) const;
    /// Mends the zones, and says whether they needed it.
    bool mend_guards() const;

   private:
    void fill_guards() const;

    DeviceBackend* device_;
    std::size_t bytes_;
    PlacedMemory memory_;
  };

  TrialResult check_and_time(const LoadedProgram& loaded, std::span<const Guarded> scratch,
                             double cutoff_us);
  /// The arguments for a round.
  std::vector<void*> prepare(const Program& program, std::size_t round, std::uint8_t poison);

  /// Where each output lies as a contiguous tensor, after a run.
  std::vector<void*> gather_outputs();

  /// An output that goes into a strided input: that input's layout, and a contiguous copy.
  struct Strided {
    HostTensor layout;
    DeviceMemory gathered;
  };

  DeviceBackend& device_;
  TrialTimer timer_;
  AnswerKey key_;
  /// By buffer: the outputs, and copies of the inputs that are overwritten or specially aligned.
  std::map<std::size_t, Guarded> own_;
  std::vector<std::size_t> output_buffers_;
  /// By buffer.
  std::map<std::size_t, Strided> strided_;
  /// The values of the inputs that are passed by value.
  std::vector<std::uint64_t> numbers_;
  bool is_spoilt_ = false;
};

}  // namespace kw

#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace kw {

/// Enqueues the work that is timed, on the stream that it is given.
using Call = std::function<void(void* stream)>;

/// Of one call, or the medians over several.
struct Timing {
  struct Part {
    std::string name;
    double us = 0;
  };

  /// The time in which any of a call's activities runs. Events cannot see gaps, and give the span.
  double kernel_us = 0;
  /// From its first start to its last end.
  double span_us = 0;
  /// Its kernels and fills, in order. Events give none.
  std::vector<Part> parts;
  /// The SM clock just after it, and that over the peak clock. Zero where unknown.
  double clock_mhz = 0;
  double clock_share = 0;
};

/// Where timings come from: a GPU, or in tests a recording.
class Sampler {
 public:
  virtual ~Sampler() = default;

  /// Makes the call untimed, so that loading and allocating are behind it. It comes before `cold`.
  virtual void warm_up(const Call& call) = 0;
  /// Makes the calls in order, each with a cold L2.
  virtual std::vector<Timing> cold(std::span<const Call* const> calls) = 0;
  /// The time of `count` calls back to back, over `count`.
  virtual double batch_us(const Call& call, int count) = 0;

  /// Wall time, from any start.
  virtual double seconds() = 0;
  virtual void pause(double seconds) = 0;
};

}  // namespace kw

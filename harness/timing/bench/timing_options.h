#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "harness/results/json.h"
#include "support/settings.h"

namespace kw {

enum class StopRule : std::uint8_t { noise, entropy, count };
enum class TimerKind : std::uint8_t { automatic, cupti, events };
/// Whether a kernel holds the stream back until a call is enqueued. `automatic`: with events only.
enum class Blocking : std::uint8_t { automatic, always, never };

std::string_view to_string(StopRule rule);
std::string_view to_string(TimerKind kind);

inline constexpr int kDefaultSamples = 15;

struct TimingOptions {
  StopRule stop = StopRule::noise;
  /// The count for StopRule::count, and the least for the others.
  int samples = kDefaultSamples;
  double noise_percent = 0.5;
  double min_seconds = 0.05;
  double max_seconds = 3;
  /// Samples taken under this share of the peak clock are dropped.
  double throttle_percent = 75;
  TimerKind timer = TimerKind::automatic;
  Blocking blocking = Blocking::automatic;
  bool batch = true;
  bool verify = true;
  /// The emulator's counts, in place of timings.
  bool counts = false;
};
KW_JSON_FIELDS(TimingOptions, stop, samples, noise_percent, min_seconds, max_seconds,
               throttle_percent, timer, blocking, batch, verify, counts)

/// The tool and users' benchmark programs both take these.
struct TimingFlag {
  const char* name;
  const char* help;
  /// It needs no value.
  bool is_switch = false;
};

std::span<const TimingFlag> timing_flags();

/// The defaults, changed by each setting that names a flag.
/// Throws InputError for a bad value.
TimingOptions read_timing_flags(const Settings& given);

/// Throws InputError, which names the flag, unless `text` is a number from `least` to `most`.
double read_flag_number(std::string_view flag, std::string_view text, double least, double most);

}  // namespace kw

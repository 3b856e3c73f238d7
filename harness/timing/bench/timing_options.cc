#include "harness/timing/bench/timing_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "harness/timing/bench/axis.h"
#include "kernwright/error.h"
#include "support/number_text.h"
#include "support/suggest.h"

namespace kw {
namespace {

constexpr auto kStopRules = std::to_array<std::string_view>({"noise", "entropy", "count"});
constexpr auto kTimers = std::to_array<std::string_view>({"auto", "cupti", "events"});
constexpr auto kBlockings = std::to_array<std::string_view>({"auto", "always", "never"});
constexpr auto kTruths = std::to_array<std::string_view>({"false", "true"});

constexpr TimingFlag kFlags[] = {
    {"stop", "when to stop sampling: noise, entropy or count (default: noise)"},
    {"samples", "the least number of samples; all of them for --stop count (default: 15)"},
    {"noise", "the noise to reach, in percent (default: 0.5)"},
    {"min-time", "seconds to sample for at least, unless --stop is count (default: 0.05)"},
    {"max-time", "seconds after which sampling ends (default: 3)"},
    {"throttle", "drop samples under this percentage of the peak clock (default: 75)"},
    {"timer", "cupti, events, or auto: CUPTI where there is one (default: auto)"},
    {"block", "hold the stream until a call is enqueued: always, never, or auto (default: auto)"},
    {"no-batch", "do not also time calls back to back", true},
    {"no-verify", "do not check a kernel before timing it", true},
    {"counts", "count bytes, sectors and barriers on the emulator, in place of timing", true}};

template <class T>
T read_word(std::string_view flag, std::string_view text, std::span<const std::string_view> words) {
  const auto found = std::ranges::find(words, text);
  if (found != words.end()) return static_cast<T>(found - words.begin());
  throw InputError(fmt::format("--{} is one of {}, not '{}'", flag, join_names(words), text));
}

void set(TimingOptions& options, std::string_view flag, std::string_view text) {
  constexpr double kDay = 86'400;
  constexpr int kMostSamples = 10'000'000;
  const auto number = [&](double most) { return read_flag_number(flag, text, 0, most); };
  if (flag == "stop") options.stop = read_word<StopRule>(flag, text, kStopRules);
  if (flag == "noise") options.noise_percent = read_flag_number(flag, text, 0.001, 100);
  if (flag == "min-time") options.min_seconds = number(kDay);
  if (flag == "max-time") options.max_seconds = number(kDay);
  if (flag == "throttle") options.throttle_percent = number(100);
  if (flag == "timer") options.timer = read_word<TimerKind>(flag, text, kTimers);
  if (flag == "block") options.blocking = read_word<Blocking>(flag, text, kBlockings);
  if (flag == "no-batch") options.batch = !read_word<bool>(flag, text, kTruths);
  if (flag == "no-verify") options.verify = !read_word<bool>(flag, text, kTruths);
  if (flag == "counts") options.counts = read_word<bool>(flag, text, kTruths);
  if (flag != "samples") return;
  options.samples = parse_number<int>(text).value_or(0);
  if (options.samples < 1 || options.samples > kMostSamples) {
    throw InputError(
        fmt::format("--samples takes a whole number from 1 to {}, not '{}'", kMostSamples, text));
  }
}

}  // namespace

std::string_view to_string(StopRule rule) { return kStopRules.at(static_cast<std::size_t>(rule)); }
std::string_view to_string(TimerKind kind) { return kTimers.at(static_cast<std::size_t>(kind)); }

std::span<const TimingFlag> timing_flags() { return kFlags; }

TimingOptions read_timing_flags(const Settings& given) {
  TimingOptions options;
  for (const auto& [flag, text] : given) set(options, flag, text);
  return options;
}

double read_flag_number(std::string_view flag, std::string_view text, double least, double most) {
  const std::optional<double> value = parse_number<double>(text);
  if (value && *value >= least && *value <= most) return *value;
  throw InputError(
      fmt::format("--{} takes a number from {} to {}, not '{}'", flag, least, most, text));
}

}  // namespace kw

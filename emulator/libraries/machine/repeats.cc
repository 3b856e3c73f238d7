#include "emulator/libraries/machine/repeats.h"

#include <algorithm>
#include <utility>

namespace kw::libraries {

const LaunchOutcome* Repeats::replay(const std::string& launch) {
  const auto found = std::ranges::find_if(known_, [&](const Known& known) {
    const Recording* recording = known.outcome.recording.get();
    return known.launch == launch && recording != nullptr &&
           recording->digest_of_reads() == known.inputs;
  });
  if (found == known_.end()) return nullptr;
  known_.splice(known_.begin(), known_, found);
  found->outcome.recording->write_again();
  return &found->outcome;
}

const LaunchOutcome& Repeats::add(const std::string& launch, LaunchOutcome& outcome) {
  constexpr std::size_t kMostLaunches = 256;
  constexpr std::uint64_t kMostPages = (std::uint64_t{1} << 30) / kPageBytes;
  // A loop may give one launch a few inputs in turn.
  constexpr std::ptrdiff_t kMostAlike = 4;
  const std::ptrdiff_t alike = std::ranges::count(known_, launch, &Known::launch);
  if (alike > kMostAlike) known_.erase(std::ranges::find(known_, launch, &Known::launch));
  Known& known = known_.emplace_front(Known{launch});
  if (alike != 0) {
    Recording& recording = *outcome.recording;
    recording.swap();
    known.inputs = recording.digest_of_reads().value_or(0);
    recording.write_again();
    recording.for_used_pages([&](const auto&, auto, const auto&) { ++known.pages; });
    known.outcome = std::exchange(outcome, {});
  }
  std::uint64_t pages = 0;
  std::size_t count = 0;
  known_.remove_if([&](const Known& old) {
    pages += old.pages;
    return ++count > kMostLaunches || (pages > kMostPages && &old != &known);
  });
  return alike == 0 ? outcome : known.outcome;
}

}  // namespace kw::libraries

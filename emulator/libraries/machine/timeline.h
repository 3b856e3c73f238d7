#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace kw::libraries {

/// A sequence of work: a stream, or a chain of a graph's nodes.
using Lane = std::uint64_t;

/// One piece of work. Ticks count all work, from 1.
struct Moment {
  Lane lane = 0;
  std::uint64_t tick = 0;

  bool operator==(const Moment&) const = default;
};

/// A vector clock: of each lane, the last tick that something is ordered after.
using Clock = std::map<Lane, std::uint64_t>;

/// Happens-before between streams and the host. Work is done when it is submitted, which is one
/// order that a GPU may choose; this keeps what the program has asked for, and so all the others.
///
/// Whatever the host has waited for precedes all later work. Clocks therefore leave it out, and
/// stay as small as the work in flight. The host's threads count as one.
class Timeline {
 public:
  Lane add_lane() { return ++lanes_; }

  /// Adds work to the lane, and to its clock.
  Moment advance(Lane lane, Clock& clock) {
    in_flight_.try_emplace(lane, Span{ticks_, 0}).first->second.last = ticks_ + 1;
    return {lane, clock[lane] = ++ticks_};
  }

  void join(Clock& into, const Clock& from) const {
    for (const auto& [lane, tick] : from) into[lane] = std::max(into[lane], tick);
    std::erase_if(into, [&](const auto& entry) { return is_over({entry.first, entry.second}); });
  }

  void host_waits(const Clock& clock) {
    for (const auto& [lane, tick] : clock) {
      if (is_over({lane, tick})) continue;
      ++waits_;
      Span& span = in_flight_.at(lane);
      span.awaited = tick;
      if (span.awaited == span.last) in_flight_.erase(lane);
    }
  }
  /// Changes whenever more work is over.
  std::uint64_t waits() const { return waits_; }

  /// Whether the host has waited for it.
  bool is_over(Moment moment) const {
    const auto found = in_flight_.find(moment.lane);
    return found == in_flight_.end() || moment.tick <= found->second.awaited;
  }
  bool precedes(Moment moment, const Clock& clock) const {
    const auto found = clock.find(moment.lane);
    return (found != clock.end() && moment.tick <= found->second) || is_over(moment);
  }

 private:
  struct Span {
    std::uint64_t awaited;
    std::uint64_t last;
  };

  std::map<Lane, Span> in_flight_;
  Lane lanes_ = 0;
  std::uint64_t ticks_ = 0;
  std::uint64_t waits_ = 0;
};

}  // namespace kw::libraries

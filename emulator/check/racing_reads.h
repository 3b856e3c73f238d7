#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "emulator/check/shadow.h"

namespace kw::emulator {

/// The plain reads of a run that race with a write. A kernel may load more than it uses, as one
/// with a clamped index does, and a race for a value that is dropped does no harm. To tell, the run
/// is repeated, and each of these reads finds garbage in place of the bytes that it raced for.
class RacingReads {
 public:
  void add(const Stamp& read, std::uint64_t offset, std::uint64_t bytes);

  /// Starts a run in which reads find bytes of that value.
  void start_replacing(std::uint8_t garbage);
  /// Called before a read of `bytes` at `memory`, which lies at `offset` in its region.
  void replace(const Stamp& read, std::byte* memory, std::uint64_t offset, std::uint64_t bytes);
  /// Must come after that read, and before any other access.
  void restore() {
    for (; !saved_.empty(); saved_.pop_back()) *saved_.back().first = saved_.back().second;
  }
  /// Whether that run came to each read, so that it shows what their values do.
  bool all_replaced() const;

 private:
  /// The thread, the time, the site and the offset.
  using Key = std::tuple<ThreadId, Time, std::uint32_t, std::uint64_t>;
  struct Cell {
    std::uint64_t bytes = 0;
    std::uint32_t replacements = 0;
  };

  std::map<Key, Cell> reads_;
  bool too_many_ = false;
  std::byte garbage_ = {};
  std::vector<std::pair<std::byte*, std::byte>> saved_;
};

}  // namespace kw::emulator

#pragma once

#include <array>
#include <cstdint>
#include <queue>
#include <unordered_map>
#include <vector>

#include "emulator/state/clocks.h"

namespace kw::emulator {

/// Sets of accesses that fences and atomics pass from thread to thread. A vector clock would need
/// an entry for each thread of the grid; here a union is one node, and is taken apart only when a
/// conflict asks what it holds.
class History {
 public:
  /// A thread, its warp, its block and its cluster.
  static constexpr std::size_t kLevels = 4;
  using Times = std::array<Time, kLevels>;

  /// Takes the number of threads at each level.
  explicit History(const std::array<std::uint32_t, kLevels>& sizes) : sizes_(sizes) {}

  /// What each group around `thread` did before its time, and `earlier`.
  Past add(ThreadId thread, const Times& times, Past earlier);
  Past join(Past a, Past b);
  bool holds(Past past, ThreadId thread, Time time);

 private:
  struct Node {
    ThreadId thread = 0;
    Times times = {};
    /// The greatest of all times here and in the parents.
    Time latest = 0;
    std::array<Past, 2> parents = {};

    bool operator==(const Node&) const = default;
  };

  /// One set, taken apart from its latest times down.
  struct Expansion {
    Past root = 0;
    std::priority_queue<std::pair<Time, Past>> open;
    std::vector<bool> reached;
    std::unordered_map<std::uint64_t, Time> groups;
  };

  Past intern(const Node& node);
  std::uint64_t group(ThreadId thread, std::size_t level) const {
    return std::uint64_t{thread / sizes_[level]} * kLevels + level;
  }
  Expansion& expansion_of(Past root);
  void expand_next(Expansion& expansion) const;

  std::array<std::uint32_t, kLevels> sizes_;
  std::vector<Node> nodes_ = std::vector<Node>(1);
  std::array<Expansion, 4> expansions_;
  std::size_t next_expansion_ = 0;
};

}  // namespace kw::emulator

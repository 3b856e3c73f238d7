#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/fusion/fuse.h"
#include "support/settings.h"

namespace kw {

/// What neighbouring lanes, and the elements of a vector, step through.
enum class Lanes : std::uint8_t { columns, rows };

/// Where the parts of a split row meet.
enum class Finish : std::uint8_t {
  /// In the shared memory of a thread-block cluster.
  cluster,
  /// In scratch, where the block that draws the last ticket merges them.
  ticket,
  /// In scratch, for a second launch.
  launch,
};

/// Where a row waits between its passes.
enum class Residency : std::uint8_t {
  /// Nowhere: each pass reads it from memory.
  none,
  registers,
  shared,
  /// Each pass is a launch of its own.
  launches,
};

/// Reduced dimensions that a launch treats as rows, and leaves to one that merges partial states.
enum class Factor : std::uint8_t {
  none,
  /// The innermost run.
  inner,
  /// All but that.
  outer,
};

/// How a group's rows and columns map to the GPU. docs/schedules.md describes each knob.
struct Schedule {
  Lanes lanes = Lanes::columns;
  /// Elements per access.
  int vector = 1;
  /// Threads of a block that share a row.
  int threads = 1;
  /// Such teams in a block.
  int teams = 1;
  /// Accesses that a thread has in flight along a row.
  int unroll = 1;
  /// Rows, or vectors of rows, that a team works on at once.
  int row_unroll = 1;
  /// Blocks that share a row.
  int split = 1;
  Finish finish = Finish::launch;
  Residency residency = Residency::none;
  bool online = false;
  /// Short rows and transposed operands go through a tile in shared memory.
  bool tile = false;
  /// Strided rows that a tile shares with the next, so that each can store whole aligned runs.
  int halo = 0;
  /// Blocks that loop over the rows, where columns are reduced too.
  int blocks = 0;
  /// Blocks per SM that the compiler must leave registers for; 0 leaves it free.
  int occupancy = 0;
  /// Inputs that are read once are first to leave the caches.
  bool streaming = false;
  /// So are the outputs.
  bool streaming_stores = false;
  /// The launch may start while the one before it ends.
  bool overlap = false;
  /// Elements in a row of a launch that reduces nothing; 0 leaves it to `arrange`.
  int columns = 0;
  Factor rfactor = Factor::none;
  /// If not 0, a thread's row slots are neighbours, and each run of this many has an operand in
  /// common.
  int share = 0;
  /// Blocks take the tiles last to first, and so start with what the launch before left in L2.
  bool reverse = false;

  int block_threads() const { return threads * teams; }
  int row_vector() const { return lanes == Lanes::rows ? vector : 1; }
  int column_vector() const { return lanes == Lanes::columns ? vector : 1; }
  std::int64_t tile_rows() const { return std::int64_t{teams} * row_unroll * row_vector(); }
  /// From one tile's first row to the next one's.
  std::int64_t tile_step() const { return tile_rows() - halo; }
  /// The columns that a block covers in one iteration.
  std::int64_t tile_columns() const { return std::int64_t{threads} * unroll * column_vector(); }

  bool operator==(const Schedule&) const = default;
};

/// As `--schedule` takes them.
Settings every_knob(const Schedule& schedule);
/// `threads`, and the knobs that differ from their defaults. So a new knob changes no golden.
std::string to_string(const Schedule& schedule);

std::string to_string(Fusion fusion);

/// `map=` stands for the knobs that give each row a thread, a warp or a block.
enum class RowMap : std::uint8_t { automatic, thread, warp, block };

/// The knobs that say how schedules are found, and are no part of one.
struct Policy {
  RowMap map = RowMap::automatic;
  /// Whether the cost model may overrule a strategy's first choice.
  bool search = true;
  /// Whether independent launches may become one.
  bool join = true;
  Fusion fusion = Fusion::merged;
};

struct Override {
  /// Counts from 1; 0 for no launch in particular.
  int launch = 0;
  std::string knob;
  std::string value;
};

/// Reads "key=value,2.key=value". Throws InputError for an unknown knob or a bad value.
std::vector<Override> parse_overrides(std::string_view text);

/// A schedule in the making, which keeps the knobs that the user has set.
class ScheduleDraft {
 public:
  explicit ScheduleDraft(const std::vector<Override>& overrides);
  ScheduleDraft(const ScheduleDraft&) = delete;
  ScheduleDraft& operator=(const ScheduleDraft&) = delete;

  /// Sets a knob unless the user has, and returns its value.
  template <class T, class Value>
  T propose(T Schedule::* knob, Value value) {
    if (!is_given(knob)) schedule_.*knob = static_cast<T>(value);
    return schedule_.*knob;
  }

  template <class T>
  bool is_given(T Schedule::* knob) const {
    return is_given_at(&(schedule_.*knob));
  }

  RowMap map() const { return policy_.map; }
  const Policy& policy() const { return policy_; }
  const Schedule& get() const { return schedule_; }

 private:
  bool is_given_at(const void* field) const;

  Schedule schedule_;
  Policy policy_;
  std::vector<const void*> given_;
};

}  // namespace kw

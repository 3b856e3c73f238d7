#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/fusion/scratch.h"
#include "codegen/schedule/domain.h"
#include "ir/target.h"

// Launches with a scan or a `top_k`. Their threads meet in every iteration, and a warp's columns of
// an iteration are one chunk of the row.
namespace kw {

/// The threads of a row that one warp has.
int lanes_in_warp(const Schedule& schedule, const Target& target);

/// Why the schedule does not suit such a launch, if it does not.
std::optional<std::string> lockstep_fault(const Schedule& schedule, const Domain& domain,
                                          const Target& target);

/// The most roundings that a term of a scan passes through.
std::int64_t scan_depth(const Domain& domain, const Schedule& schedule, int warp_width);

/// The words of a board for each row. Before them comes one that counts the blocks.
Extent board_pitch(const Reducer& reducer, const Extent& parts);

/// The blocks of a split scan wait for the slowest load among those before them. So each asks L2
/// for the part this far ahead, which keeps memory busy meanwhile. 0 for none.
std::int64_t columns_to_prefetch(const Domain& domain, const Schedule& schedule);

/// Gives each scan whose rows are split a board. Returns the group that then clears them, if any.
std::optional<Group> add_boards(Group& group, const Domain& domain, const Schedule& schedule,
                                Scratch& scratch);

/// The most terms that a thread takes through a sorting network.
inline constexpr std::int64_t kMostSorted = 32;

/// Whether a sorting network finds the `k` largest of a row in fewer instructions than a list does.
bool network_pays(std::int64_t columns, int k);

/// What a team keeps in shared memory for a `top_k`.
struct CandidateList {
  CandidateList(const Reducer& reducer, const Domain& domain, const Schedule& schedule,
                const Target& target);

  /// The list then has only the results.
  bool is_sorted_in_registers = false;
  /// Otherwise a power of two: more than k, or the whole row.
  int capacity = 0;
  /// After those, for sorting few candidates and for agreeing on a first floor.
  int spare = 0;

  int length() const { return capacity + spare; }
};

}  // namespace kw

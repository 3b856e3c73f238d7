#pragma once

#include <string>
#include <vector>

#include "codegen/fusion/fuse.h"
#include "codegen/schedule/work.h"

namespace kw {

struct PlannedLaunch {
  Group group;
  /// Of the group as it was scheduled, before its partial states were split off.
  Domain domain;
  Schedule schedule;
  /// Why this schedule, for people.
  std::vector<std::string> reasons;
  /// The most roundings of a term in this launch, and in the one whose partial states it merges.
  std::int64_t depth = 0;
  LaunchWork work = {};
  /// It merges or copies what another has computed.
  bool is_extra = false;
  /// The knobs that the search has chosen, around which a strategy has filled in the rest.
  Settings chosen = {};
  /// The other strategies for its work that are legal, the most promising first.
  std::vector<Settings> alternatives = {};
  /// The blocks of the launch before go on to it (chain.h).
  bool is_chained = false;
};

struct Plan {
  std::vector<Buffer> buffers;
  std::vector<PlannedLaunch> launches;
  Fusion fusion = Fusion::merged;
  /// The kernels in the order that they run. Each does one of the launches, or several that are
  /// joined or chained.
  std::vector<std::vector<std::size_t>> kernels = {};
};

/// Fuses a graph without composites, and schedules each group as one launch or several. Throws
/// InputError if the overrides are illegal.
Plan plan_launches(const Graph& graph, const Target& target, std::vector<Override> overrides);

/// Such as "warp per row".
std::string describe_mapping(const PlannedLaunch& launch, const Target& target);

}  // namespace kw

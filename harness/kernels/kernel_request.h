#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/results/json.h"
#include "ir/graph.h"
#include "kernwright/executable.h"

namespace kw {

/// The part of a request that says which kernel, and how to build it.
struct KernelRequest {
  std::string name = {};
  /// The kernel, and no other, as `.kw` text.
  std::string text = {};
  MathMode math = MathMode::strict;
  std::string schedule = {};
  /// The path of a tuning database, if any.
  std::string database = {};
  /// The params that the user has given, which no entry of the database may replace.
  std::string set = {};
  /// Whether a foreign kernel that the device cannot run may go to another, or to the emulator.
  bool any_device = false;
  bool batch_invariant = false;
  /// The values of its sizes and, if it is foreign too, the params that `file` is read again with.
  Assignments params = {};

  // What printing loses of an `implement` block: source that is in no file, and the line and column
  // in `file` of the block and then of each launch.
  std::optional<std::string> contents = {};
  std::optional<SourceFile> file = {};
  std::vector<std::pair<int, int>> places = {};
};
KW_JSON_FIELDS(SourceFile, path, text)
KW_JSON_FIELDS(KernelRequest, name, text, math, schedule, database, set, any_device,
               batch_invariant, params, contents, file, places)

KernelRequest request_for(const Graph& graph, const KernelOptions& options = {});

/// The graph that `request_for` was given.
Graph read_kernel(const KernelRequest& request);

}  // namespace kw

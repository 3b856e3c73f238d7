#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codegen/generate.h"
#include "harness/database/database.h"
#include "harness/kernels/search_axis.h"
#include "support/settings.h"

namespace kw {

/// One way to build a kernel.
struct Candidate {
  /// Empty for the default.
  Settings settings;
  /// Equal for candidates with the same code and launches.
  std::string fingerprint;
  std::shared_ptr<const Graph> graph = {};
  std::string schedule = {};
};

/// The candidates for one kernel on one target. Any thread may use it.
class SearchSpace {
 public:
  virtual ~SearchSpace() = default;

  virtual Candidate baseline() const = 0;
  /// Throws InputError, with the reason, if the settings are not in the space.
  virtual Candidate build(const Settings& settings) const = 0;

  /// The first value of each is the nearest to the default.
  virtual const std::vector<SearchAxis>& axes() const = 0;
  /// The likeliest first. By default, one axis takes another value.
  virtual std::vector<Move> moves(const Settings& from) const;
  /// Differs for candidates that are built on different ideas, and so need separate climbs.
  virtual std::string family(const Settings& /*settings*/) const { return ""; }

  /// The settings without those that make no difference.
  Settings simplified(Settings settings) const;
  /// Sets what `entry` says of the winner: `set`, `choice` and `source`.
  virtual void describe(const Candidate& winner, TuningEntry& entry) const = 0;
};

struct SpaceOptions {
  /// Its schedule holds the knobs that every candidate but the default is to have.
  CodegenOptions codegen;
  /// The --set under which the graph was parsed.
  std::string set = {};
  /// Knobs, or a foreign kernel's params. With none, a generated kernel gets all its schedules.
  std::vector<SearchAxis> axes = {};
  bool same_bits = false;
};

/// Throws InputError for an unknown knob or a bad value.
std::unique_ptr<SearchSpace> schedule_space(const Graph& graph, const SpaceOptions& options);
/// For a foreign kernel. Throws InputError if an axis changes the specification.
std::unique_ptr<SearchSpace> param_space(const Graph& graph, const SpaceOptions& options);

/// Throws InputError if a value of the axis, a param of `file`, changes what `graph` computes.
void check_keeps_graph(const SearchAxis& axis, const Graph& graph,
                       const std::shared_ptr<const SourceFile>& file, const std::string& set);

}  // namespace kw

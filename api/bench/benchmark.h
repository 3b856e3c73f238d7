#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/timing/bench/axis.h"
#include "harness/timing/bench/bench_program.h"
#include "kernwright/bench.h"

// What is behind the public classes of kernwright/bench.h.
namespace kw {

struct Benchmark::Definition {
  std::string name;
  /// One, with no labels, for a plain function.
  std::vector<detail::Instantiation> instantiations;
  std::vector<std::string> type_axis_names = {};
  /// Made only when they are needed, since making one may throw.
  std::vector<std::function<Axis()>> axes = {};
  /// Timing flags.
  Settings options = {};

  /// Its type axes and then the others. `overrides` are as `--axis` spells them; those that name
  /// none of its axes are ignored. Throws InputError.
  std::vector<Axis> make_axes(std::span<const std::string> overrides) const;
  /// The instantiation for a point of those axes.
  const std::function<void(State&)>& function_at(const Point& point) const;
};

std::vector<std::shared_ptr<const Benchmark::Definition>> registered_benchmarks();

struct State::Run {
  const Point& point;
  const Device& device;
  const Bench& bench;
  StageResult result;
  Work work = {};
  bool has_ended = false;
};

/// Calls the function for one state. Whatever it throws becomes a finding.
StageResult run_state(const Benchmark::Definition& benchmark, const Point& point,
                      const Device& device, const Bench& bench);

}  // namespace kw

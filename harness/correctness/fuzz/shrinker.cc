#include "harness/correctness/fuzz/shrinker.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "codegen/generate.h"
#include "harness/correctness/fuzz/graph_edits.h"
#include "harness/correctness/fuzz/integer_params.h"
#include "harness/kernels/params.h"
#include "ir/syntax/printer.h"

namespace kw {
namespace {

constexpr int kCostOfTimeout = 40;

std::string identity(const FuzzCase& tried) {
  return fmt::format("{}{} {}", to_string(tried.graph), to_string(tried.schedule),
                     static_cast<int>(tried.math));
}

std::string specification(Graph graph) {
  graph.implementation.reset();
  return to_string(graph);
}

bool is_refused(const FuzzCase& tried) {
  if (tried.graph.implementation || tried.schedule.empty()) return false;
  try {
    generate(tried.graph, {tried.target, tried.math, to_string(tried.schedule)});
  } catch (const InputError&) {
    return true;
  } catch (const std::exception&) {
    // Perhaps the very failure that is being shrunk.
    return false;
  }
  return false;
}

/// 0 for a knob of every launch.
int launch_of(const std::string& knob) {
  return static_cast<int>(std::strtol(knob.c_str(), nullptr, 10));
}

/// The schedule of a graph that has kept only its launches from `first` to `last`.
Settings for_launches(const Settings& schedule, int first, int last) {
  Settings kept;
  for (const auto& [knob, value] : schedule) {
    const int launch = launch_of(knob);
    if (launch == 0) {
      kept[knob] = value;
    } else if (launch >= first && launch <= last) {
      kept[fmt::format("{}{}", launch - first + 1, knob.substr(knob.find('.')))] = value;
    }
  }
  return kept;
}

}  // namespace

Shrinker::Shrinker(FuzzCase failing, StageResult failure, Verifier verify)
    : smallest_(std::move(failing)),
      failure_(std::move(failure)),
      verify_(std::move(verify)),
      kind_(failure_.findings.at(0).kind),
      tried_{identity(smallest_)} {}

void Shrinker::shrink_case() {
  shrink_schedule();
  while (shrink_graph() && shrink_schedule()) continue;
}

Settings Shrinker::shrink_params(const std::shared_ptr<const SourceFile>& file, Settings given) {
  const auto try_value = [&](const std::string& name, std::int64_t value) {
    Settings params = merged(given, {{name, std::to_string(value)}});
    try {
      Graph graph = with_params(file, smallest_.graph.name, params);
      if (!smallest_.graph.implementation) graph.implementation.reset();
      // With another block size, say, foreign code could fail for a new reason.
      if (specification(graph) == specification(smallest_.graph)) return false;
      if (!try_graph(std::move(graph))) return false;
    } catch (const InputError&) {
      return false;
    }
    given = std::move(params);
    return true;
  };
  for (bool has_shrunk = true; has_shrunk;) {
    has_shrunk = shrink_schedule();
    for (const IntegerParam& param : integer_params(file, given)) {
      has_shrunk |= std::ranges::any_of(smaller_values(param.value), [&](std::int64_t smaller) {
        return try_value(param.name, smaller);
      });
    }
  }
  return given;
}

bool Shrinker::shrink_schedule() {
  if (smallest_.graph.implementation) return false;
  FuzzCase strict = smallest_;
  strict.math = MathMode::strict;
  bool has_shrunk = try_case(std::move(strict));
  has_shrunk |= try_schedule({});
  for (const auto& [knob, value] : Settings(smallest_.schedule)) {
    Settings fewer = smallest_.schedule;
    fewer.erase(knob);
    has_shrunk |= try_schedule(std::move(fewer));
  }
  for (const auto& knob : Settings(smallest_.schedule)) {
    for (std::int64_t count = std::strtoll(knob.second.c_str(), nullptr, 10) / 2;
         count > 0 &&
         try_schedule(merged(smallest_.schedule, {{knob.first, std::to_string(count)}}));
         count /= 2) {
      has_shrunk = true;
    }
  }
  return has_shrunk;
}

bool Shrinker::shrink_graph() {
  const auto try_edit = [&](const GraphEdit& edit) {
    try {
      return try_graph(edit());
    } catch (const InputError&) {
      return false;
    }
  };
  bool has_shrunk = false;
  // After a success it goes on from the same place, since the edits before have just failed.
  std::size_t start = 0;
  for (std::size_t next = 0;;) {
    const Graph graph = smallest_.graph;
    const std::vector<GraphEdit> edits = graph_edits(graph);
    while (next < edits.size() && !try_edit(edits[next])) ++next;
    if (next < edits.size()) {
      has_shrunk = true;
      start = next;
    } else if (start > 0) {
      next = start = 0;
    } else {
      return has_shrunk;
    }
  }
}

bool Shrinker::try_graph(Graph graph) {
  FuzzCase candidate = smallest_;
  candidate.graph = std::move(graph);
  if (!is_refused(candidate)) return try_case(std::move(candidate));
  int launches = 0;
  for (const auto& knob : smallest_.schedule) launches = std::max(launches, launch_of(knob.first));
  for (int first = 1; first <= launches; ++first) {
    for (int last = launches; last >= first; --last) {
      candidate.schedule = for_launches(smallest_.schedule, first, last);
      if (!is_refused(candidate)) return try_case(std::move(candidate));
    }
  }
  return false;
}

bool Shrinker::try_schedule(Settings schedule) {
  FuzzCase candidate = smallest_;
  candidate.schedule = std::move(schedule);
  return !is_refused(candidate) && try_case(std::move(candidate));
}

bool Shrinker::try_case(FuzzCase candidate) {
  if (budget_ <= 0 || !tried_.insert(identity(candidate)).second) return false;
  StageResult result = verify_(candidate);
  ++runs_;
  budget_ -= result.finding("timeout") != nullptr ? kCostOfTimeout : 1;
  if (result.status != Status::fail || result.finding(kind_) == nullptr) return false;
  smallest_ = std::move(candidate);
  failure_ = std::move(result);
  return true;
}

}  // namespace kw

#pragma once

#include <compare>
#include <string>

#include "ir/graph.h"
#include "ir/target.h"

namespace kw {

/// What a tuning result holds for.
struct TuningKey {
  /// From `graph_digest`.
  std::string graph;
  /// The model, such as "h100"; "h100/114" for one with another number of SMs than its row.
  std::string target;
  std::string math;
  /// "generated"; or a foreign kernel's file and what it launches, such as "sum.cu:partial,finish".
  std::string code;

  bool is_generated() const;
  auto operator<=>(const TuningKey&) const = default;
};

/// Of what the graph computes and of its inputs' layouts. Names, the order of statements, and
/// values that are unused or computed twice make no difference.
std::string graph_digest(const Graph& graph);

std::string code_name(const Graph& graph);

/// For a foreign kernel `math` is ignored: its `assume` line says.
TuningKey tuning_key(const Graph& graph, const Target& target, MathMode math);

MathMode math_of(const TuningKey& key);

/// Of a foreign kernel's file, macros, assumptions, buffers and launches; of no path, and of no
/// buffer's name. Throws InputError if the file cannot be read.
std::string implementation_digest(const Graph& graph);

}  // namespace kw

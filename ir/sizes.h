#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "ir/program.h"

// Graphs and programs with sizes. Their plain numbers stand for each size's `value`; binding gives
// what a file with those numbers in place of the sizes would have given.
namespace kw {

/// The multiples of `multiple` with low <= value < high. Throws InputError unless `typical` is one.
Size make_size(std::string name, std::int64_t typical, std::int64_t low, std::int64_t high,
               std::int64_t multiple);

/// Throws InputError, with the size's name, if it does not admit the value.
void check_size(const Size& size, std::int64_t value);

/// The same for a value of each of the graph's sizes.
void check_values(const Graph& graph, std::span<const std::int64_t> values);

IntList values_of(std::span<const Size> sizes);
/// Such as "rows=3, cols=65".
std::string format_sizes(std::span<const Size> sizes, std::span<const std::int64_t> values);

/// The graph with `sizes` in place of their namesakes. One that has a single value is a size no
/// more. Throws InputError if the graph has no meaning at their values.
Graph with_sizes(const Graph& graph, std::span<const Size> sizes, const OpRegistry& registry);

/// `values` has one for each of `Graph::sizes`. The first keeps the sizes, and the second does not.
Graph at_values(const Graph& graph, std::span<const std::int64_t> values,
                const OpRegistry& registry);
Graph bind_sizes(const Graph& graph, std::span<const std::int64_t> values,
                 const OpRegistry& registry);

/// Throws InputError if the graph has no meaning at its sizes' smallest values.
void check_smallest(const Graph& graph, const OpRegistry& registry);

/// `values` has one for each of `Program::sizes`, which must admit them.
Program bind_sizes(Program program, std::span<const std::int64_t> values);

}  // namespace kw

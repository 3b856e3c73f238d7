#pragma once

#include <memory>

#include "harness/oracle/inputs/families.h"

// Families that work back from values inside a graph, which has no composites, to its inputs.
namespace kw {

/// Puts each decision at its threshold, next to it and well to each side.
InputFamily boundary_family(const std::shared_ptr<const Graph>& graph,
                            const FamilyOptions& options);

/// Rows of up to this length have every term stand out in some round.
inline constexpr std::int64_t kLongestSweptRow = 4096;

/// Lets each term in turn decide the result of a reduction that whole numbers do not make exact.
InputFamily every_term_family(const std::shared_ptr<const Graph>& graph,
                              const FamilyOptions& options);

}  // namespace kw

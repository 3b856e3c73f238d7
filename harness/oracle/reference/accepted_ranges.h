#pragma once

#include <span>
#include <vector>

#include "harness/oracle/reference/host_tensor.h"
#include "ir/program.h"

namespace kw {

/// The least and the greatest value that a legal kernel can give each element of an output, with
/// -0 below +0 and NaN above every number.
struct AcceptedRanges {
  HostTensor low;
  HostTensor high;
};

/// What `compare_with_reference` accepts, for each output, so that many kernels can be checked
/// against one evaluation.
std::vector<AcceptedRanges> accepted_ranges(const Graph& graph, std::span<const HostTensor> inputs,
                                            const Numerics& numerics, Dialect dialect);

}  // namespace kw

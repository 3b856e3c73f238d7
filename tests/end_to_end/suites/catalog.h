#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"

// The kernels that more than one suite goes through, each found by its name.
namespace kw::test {

/// These read the repository's files, so the tests must run in its root.
const std::vector<Graph>& reduction_examples();
const std::vector<Graph>& benchmark_workloads();

/// Every op of the registry in each dtype that it takes, many to a kernel, in kernels named such as
/// "elementwise_f16". An output is named for its op: "sum_result".
const std::vector<Graph>& op_kernels();

/// Kernels whose names, and whose tensors' names, mean something else in CUDA, HIP or our source.
const std::vector<Graph>& awkwardly_named_kernels();

std::vector<std::string> names_of(const std::vector<Graph>& kernels);
const Graph& find_kernel(const std::vector<Graph>& kernels, const std::string& name);

}  // namespace kw::test

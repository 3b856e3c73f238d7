#pragma once

#include <cstdint>
#include <string>

#include "ir/graph.h"
#include "ir/program.h"

namespace kw {

struct StandaloneOptions {
  std::uint64_t seed = 0;
  /// The path of the tensors to run on. Empty for random ones.
  std::string inputs = {};
};

/// A CUDA or HIP file with the program's source, inputs, the ranges that the reference accepts, and
/// a `main` that runs and checks it. Throws InputError for foreign code, or for given inputs that
/// are too large to write out.
std::string standalone_source(const Graph& graph, const Program& program,
                              const StandaloneOptions& options = {});

}  // namespace kw

#include "harness/kernels/params.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/implementation.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"

namespace kw {

std::shared_ptr<const SourceFile> source_of(const Graph& graph) {
  return graph.implementation ? graph.implementation->source.location.file : nullptr;
}

Graph with_params(const std::shared_ptr<const SourceFile>& file, const std::string& kernel,
                  const Settings& params) {
  std::vector<Graph> graphs = parse(file, builtin_ops(), {{params.begin(), params.end()}});
  const auto found = std::ranges::find(graphs, kernel, &Graph::name);
  if (found == graphs.end()) {
    throw InputError(fmt::format("'{}' has no kernel '{}'", file->path, kernel));
  }
  return std::move(*found);
}

}  // namespace kw

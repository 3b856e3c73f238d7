#include "harness/kernels/kernel_request.h"

#include "harness/kernels/params.h"
#include "ir/implementation.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "ops/registry.h"

namespace kw {

KernelRequest request_for(const Graph& graph, const KernelOptions& options) {
  KernelRequest request{graph.name, to_string(graph), options.math, options.schedule,
                        options.database};
  request.batch_invariant = graph.batch_invariant || options.batch_invariant;
  if (graph.implementation && graph.reimplement) request.params = graph.reimplement->params();
  for (const Size& size : graph.sizes)
    request.params.emplace_back(size.name, std::to_string(size.value));
  if (!graph.implementation) return request;
  const ForeignSource& source = graph.implementation->source;
  request.contents = source.contents;
  if (!source.location.file) return request;
  request.file = *source.location.file;
  request.places = {{source.location.line, source.location.column}};
  for (const Launch& launch : graph.implementation->launches) {
    request.places.emplace_back(launch.location.line, launch.location.column);
  }
  return request;
}

Graph read_kernel(const KernelRequest& request) {
  // A block with sizes is read for each value, and its mistakes and paths are of its own file.
  const bool has_sized_block = request.file && !request.params.empty();
  Settings params;
  for (const auto& [name, value] : request.params) params[name] = value;
  Graph graph =
      has_sized_block
          ? with_params(std::make_shared<const SourceFile>(*request.file), request.name, params)
          : std::move(parse_text(request.text, builtin_ops(), {request.params}).at(0));
  graph.batch_invariant |= request.batch_invariant;
  if (!graph.implementation || has_sized_block) return graph;

  const auto file = request.file ? std::make_shared<const SourceFile>(*request.file) : nullptr;
  const auto place = [&](std::size_t index) -> SourceLocation {
    if (!file) return {};
    return {file, request.places.at(index).first, request.places.at(index).second};
  };
  auto implementation = std::make_shared<Implementation>(*graph.implementation);
  implementation->source.location = place(0);
  implementation->source.contents = request.contents;
  for (std::size_t i = 0; i < implementation->launches.size(); ++i) {
    implementation->launches[i].location = place(i + 1);
  }
  graph.implementation = std::move(implementation);
  return graph;
}

}  // namespace kw

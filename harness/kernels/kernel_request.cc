#include "harness/kernels/kernel_request.h"

#include "ir/implementation.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "ops/registry.h"

namespace kw {

KernelRequest request_for(const Graph& graph, const KernelOptions& options) {
  KernelRequest request{graph.name, to_string(graph), options.math, options.schedule,
                        options.database};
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
  Graph graph = std::move(parse_text(request.text, builtin_ops()).at(0));
  if (!graph.implementation) return graph;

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

// The public ways to read kernels from text. They are here because ir/ does not know the ops.

#include "ir/syntax/parser.h"
#include "kernwright/kernel.h"
#include "ops/registry.h"

namespace kw {
namespace {

std::vector<Kernel> to_kernels(std::vector<Graph> graphs) {
  std::vector<Kernel> kernels;
  kernels.reserve(graphs.size());
  for (Graph& graph : graphs) kernels.emplace_back(std::make_shared<const Graph>(std::move(graph)));
  return kernels;
}

}  // namespace

std::vector<Kernel> parse_kernels(std::string text, const Params& params) {
  return to_kernels(parse_text(std::move(text), builtin_ops(), {params}));
}

std::vector<Kernel> load_kernels(const std::string& path, const Params& params) {
  return to_kernels(parse_file(path, builtin_ops(), {params}));
}

}  // namespace kw

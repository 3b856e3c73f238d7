#include "harness/database/tuning_key.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/guards.h"
#include "ir/implementation.h"
#include "ir/sizes.h"
#include "ir/syntax/size_parser.h"
#include "ops/registry.h"
#include "support/digest.h"

namespace kw {
namespace {

constexpr std::string_view kGenerated = "generated";

std::string describe_node(const Node& node, const std::vector<std::string>& digests) {
  std::string text = fmt::format("{} {}", node.op->name, to_string(node.type));
  for (const NodeId operand : node.operands) text += ' ' + digests[operand];
  for (const auto& [name, value] : node.attributes) {
    text += fmt::format(" {}={}", name, format_attribute(value));
  }
  return text;
}

/// An entry is for one variant: the kernel at its typical sizes, where those appear, and the guard.
std::string variant_digest(const Graph& graph) {
  IntList typical(graph.sizes.size());
  std::ranges::transform(graph.sizes, typical.begin(), &Size::typical);
  std::string text = graph_digest(bind_sizes(graph, typical, builtin_ops()));
  for (const Input& input : graph.inputs) {
    const auto [strides, offset] = layout_of(graph, input);
    text += format_extents(graph.nodes[input.node].extents()) + format_extents(strides) +
            to_string(offset);
  }
  for (const Size& size : SizeClasses(graph).guard_for(values_of(graph.sizes))) {
    text += syntax::size_text(size);
  }
  return short_digest({text});
}

std::string target_name(const Target& target) {
  const auto rows = known_targets();
  const auto row = std::ranges::find(rows, target.name, &Target::name);
  const bool is_whole = row != rows.end() && row->sm_count == target.sm_count;
  return is_whole ? target.name : fmt::format("{}/{}", target.name, target.sm_count);
}

/// As a checkout on any system has it.
std::string plain_text(const Program& program) {
  if (program.foreign->path.ends_with(".cubin")) return program.source;
  std::string text(SourceFile{"", program.source}.content());
  std::erase(text, '\r');
  return text;
}

}  // namespace

bool TuningKey::is_generated() const { return code == kGenerated; }

std::string graph_digest(const Graph& graph) {
  if (!graph.sizes.empty() && !graph.implementation) return variant_digest(graph);
  std::vector<std::string> digests(graph.nodes.size());
  std::string signature = graph.batch_invariant ? "batch-invariant " : "";
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const Input& input = graph.inputs[i];
    digests[input.node] =
        short_digest({fmt::format("input {} {} {} {}", i, to_string(graph.nodes[input.node].type),
                                  format_list(input.strides), input.offset)});
    signature += digests[input.node] + (input.by_value ? " by value " : "");
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    if (const auto into = graph.outputs[i].into) signature += fmt::format(" {} into {}", i, *into);
  }
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (digests[id].empty()) digests[id] = short_digest({describe_node(graph.nodes[id], digests)});
  }
  std::vector<std::string_view> parts{signature};
  for (const Output& output : graph.outputs) parts.emplace_back(digests[output.node]);
  return short_digest(parts);
}

std::string code_name(const Graph& graph) {
  if (!graph.implementation) return std::string(kGenerated);
  const std::string& path = graph.implementation->source.path;
  std::string name = path.substr(path.rfind('/') + 1);
  char separator = ':';
  for (const Launch& launch : graph.implementation->launches) {
    name += separator + launch.kernel;
    separator = ',';
  }
  return name;
}

TuningKey tuning_key(const Graph& graph, const Target& target, MathMode math) {
  if (graph.implementation) math = graph.implementation->numerics.math;
  return {graph_digest(graph), target_name(target), math == MathMode::fast ? "fast" : "strict",
          code_name(graph)};
}

MathMode math_of(const TuningKey& key) {
  return key.math == "fast" ? MathMode::fast : MathMode::strict;
}

std::string implementation_digest(const Graph& graph) {
  auto nameless = std::make_shared<Implementation>(*graph.implementation);
  nameless->source.path.clear();
  nameless->source.more_paths.clear();
  nameless->source.include_folders.clear();
  for (std::size_t i = 0; i < nameless->buffers.size(); ++i) {
    nameless->buffers[i].name = std::to_string(i);
  }
  Graph unnamed{.inputs = graph.inputs, .outputs = graph.outputs, .implementation = nameless};
  for (Output& output : unnamed.outputs) output.name.clear();
  return short_digest({implementation_text(unnamed), plain_text(foreign_program(graph, {}))});
}

}  // namespace kw

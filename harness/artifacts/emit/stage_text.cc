#include "harness/artifacts/emit/stage_text.h"

#include <fmt/core.h>

#include "harness/kernels/make_program.h"
#include "ir/implementation.h"
#include "ir/syntax/printer.h"
#include "runtime/compile/compiler.h"
#include "runtime/launch/host_module.h"
#include "support/suggest.h"

namespace kw {
namespace {

using Options = const CodegenOptions&;

struct Printer {
  std::string_view stage;
  std::string (*print)(const Graph& graph, Options options);
};

Program program_of(const Graph& graph, Options options) {
  Program program =
      graph.implementation ? make_program(graph, options) : generate_variant(graph, options);
  if (const Target* other = other_target(program)) program.target = *other;
  return program;
}

std::string schedule_text(const Graph& graph, Options options) {
  return graph.implementation ? implementation_text(graph) : describe_schedule(graph, options);
}

std::string kernel_text(const Graph& graph, Options options) {
  if (graph.implementation)
    throw InputError("foreign source has no kernel IR; --generated prints ours");
  return describe_kernel_ir(graph, options);
}

std::string source_text(const Graph& graph, Options options) {
  const Program program = program_of(graph, options);
  if (program.foreign && program.foreign->path.ends_with(".cubin"))
    throw InputError("a cubin has no source");
  return program.source;
}

constexpr Printer kPrinters[] = {
    {"ir", [](const Graph& graph, Options) { return to_string(graph); }},
    {"schedule", schedule_text},
    {"kernel", kernel_text},
    {"source", source_text},
    {"host", [](const Graph& graph,
                Options options) { return host_module_text(program_of(graph, options)); }},
    {"asm",
     [](const Graph& graph, Options options) { return assembly_text(program_of(graph, options)); }},
};

const Printer& find_printer(std::string_view stage) {
  std::vector<std::string_view> stages;
  for (const Printer& printer : kPrinters) {
    if (printer.stage == stage) return printer;
    stages.push_back(printer.stage);
  }
  throw InputError(fmt::format("unknown stage '{}' (there are: {}){}", stage, join_names(stages),
                               did_you_mean(stage, stages)));
}

}  // namespace

void check_stage_name(std::string_view stage) { find_printer(stage); }

std::string stage_text(std::string_view stage, const Graph& graph, const CodegenOptions& options) {
  return find_printer(stage).print(graph, options);
}

}  // namespace kw

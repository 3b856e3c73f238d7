#include "harness/database/lookup.h"

#include <fmt/core.h>

#include "harness/kernels/make_program.h"
#include "harness/kernels/params.h"

namespace kw {
namespace {

Graph read_again(const TuningEntry& entry, const Graph& graph, const Settings& params) {
  const auto file = source_of(graph);
  if (!file) throw InputError("the kernel was built in C++, and has no params");
  Graph read = with_params(file, graph.name, merged(parse_settings(entry.set), params));
  read.batch_invariant |= graph.batch_invariant;
  return read;
}

bool is_overridden(const TuningEntry& entry, const Graph& graph, const CodegenOptions& options,
                   const std::string& set) {
  if (!graph.implementation) return !options.schedule.empty();
  const Settings given = parse_settings(set);
  const Settings choice = parse_settings(entry.choice);
  const auto code_of = [&](const Settings& params) {
    return implementation_digest(read_again(entry, graph, params));
  };
  // A Kernel does not know its params, but any that C++ has given show in its launches or macros.
  if (code_of(given) != implementation_digest(graph)) return true;
  const std::string wanted = code_of(merged(choice, given));
  return wanted != entry.source && wanted != code_of(choice);
}

/// A foreign file may be for the other vendor's GPUs, and then runs as one of those.
const Target& effective_target(const Graph& graph, const CodegenOptions& options) {
  const Target* other = graph.implementation ? other_target(make_program(graph, options)) : nullptr;
  return other != nullptr ? *other : options.target;
}

}  // namespace

TunedKernel apply_entry(const TuningEntry& entry, const Graph& graph, CodegenOptions options,
                        const std::string& set) {
  if (entry.key.is_generated()) {
    options.schedule = entry.choice;
    generate(graph, options);
    return {graph, std::move(options)};
  }
  Graph tuned = read_again(entry, graph, merged(parse_settings(set), parse_settings(entry.choice)));
  if (graph_digest(tuned) != entry.key.graph) {
    throw InputError("its params now change what the kernel computes");
  }
  if (implementation_digest(tuned) != entry.source) {
    throw InputError("the source or the implement block has changed since it was tuned");
  }
  return {.graph = std::move(tuned),
          .options = std::move(options),
          .params = parse_settings(entry.choice)};
}

TunedKernel look_up(const std::string& path, const Graph& graph, const CodegenOptions& options,
                    const std::string& set) {
  if (path.empty()) return {graph, options};
  const auto database = cached_database(path);
  const TuningKey key = tuning_key(graph, effective_target(graph, options), options.math);
  const auto found = database->entries.find(key);
  if (found == database->entries.end()) {
    return {graph, options, "absent",
            fmt::format("'{}' has no entry for it on {} with {} math", path, key.target, key.math)};
  }
  const TuningEntry& entry = found->second;
  try {
    if (is_overridden(entry, graph, options, set)) {
      return {graph, options, "overridden",
              fmt::format("the entry in '{}' is not used, since {} given", path,
                          key.is_generated() ? "a schedule is" : "params are")};
    }
    TunedKernel tuned = apply_entry(entry, graph, options, set);
    tuned.state = "used";
    tuned.note = fmt::format("the entry in '{}' is used{}", path,
                             entry.choice.empty() ? ": it keeps the default"
                             : key.is_generated() ? ""
                                                  : ": " + entry.choice);
    return tuned;
  } catch (const InputError& error) {
    return {graph, options, "stale",
            fmt::format("warning: the entry in '{}' is stale, so the default is used: {}", path,
                        error.what())};
  }
}

void report_tuning(const TunedKernel& kernel, StageResult& result) {
  if (kernel.state.empty()) return;
  result.details["tuning"] = kernel.state;
  result.notes.push_back(kernel.note);
}

}  // namespace kw

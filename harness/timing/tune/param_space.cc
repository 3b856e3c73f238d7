#include <fmt/core.h>

#include <algorithm>

#include "harness/kernels/params.h"
#include "harness/timing/tune/search_space.h"
#include "support/check.h"

namespace kw {
namespace {

class ParamSpace final : public SearchSpace {
 public:
  ParamSpace(const Graph& graph, const SpaceOptions& options)
      : graph_(std::make_shared<const Graph>(graph)),
        file_(source_of(graph)),
        given_(parse_settings(options.set)),
        axes_(options.axes) {
    check(file_ != nullptr, "a kernel with params comes from text");
    const std::string usual = implementation_digest(graph);
    for (SearchAxis& axis : axes_) {
      check_keeps_graph(axis, graph, file_, options.set);
      const auto is_usual = [&](const std::string& value) {
        return digests(merged(given_, {{axis.name, value}})).second == usual;
      };
      std::ranges::rotate(axis.values, std::ranges::find_if(axis.values, is_usual));
    }
  }

  Candidate baseline() const override { return {{}, implementation_digest(*graph_), graph_}; }

  Candidate build(const Settings& settings) const override {
    Graph graph = with_params(file_, graph_->name, merged(given_, settings));
    if (graph_digest(graph) != graph_digest(*graph_)) {
      throw InputError("together these params change what the kernel computes");
    }
    std::string fingerprint = implementation_digest(graph);
    return {settings, std::move(fingerprint), std::make_shared<const Graph>(std::move(graph))};
  }

  const std::vector<SearchAxis>& axes() const override { return axes_; }

  /// A given param that shapes only the code is as much a part of the winner as a tuned one.
  void describe(const Candidate& winner, TuningEntry& entry) const override {
    const Settings all = merged(given_, winner.settings);
    Settings set;
    Settings choice = winner.settings;
    for (const auto& param : given_) {
      if (choice.contains(param.first)) continue;
      Settings fewer = all;
      fewer.erase(param.first);
      const auto [graph, code] = digests(fewer);
      (graph == entry.key.graph && code != winner.fingerprint ? choice : set).insert(param);
    }
    entry.set = to_string(set);
    entry.choice = to_string(choice);
    entry.source = winner.fingerprint;
  }

 private:
  /// Of the graph and of the code; empty if the params do not suit the file.
  std::pair<std::string, std::string> digests(const Settings& params) const {
    try {
      const Graph graph = with_params(file_, graph_->name, params);
      return {graph_digest(graph), implementation_digest(graph)};
    } catch (const InputError&) {
      return {};
    }
  }

  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<const SourceFile> file_;
  Settings given_;
  std::vector<SearchAxis> axes_;
};

}  // namespace

std::unique_ptr<SearchSpace> param_space(const Graph& graph, const SpaceOptions& options) {
  return std::make_unique<ParamSpace>(graph, options);
}

void check_keeps_graph(const SearchAxis& axis, const Graph& graph,
                       const std::shared_ptr<const SourceFile>& file, const std::string& set) {
  std::string mistake;
  bool any_suits = false;
  for (const std::string& value : axis.values) {
    Graph changed;
    try {
      changed = with_params(file, graph.name, merged(parse_settings(set), {{axis.name, value}}));
    } catch (const InputError& error) {
      mistake = error.what();
      continue;
    }
    any_suits = true;
    if (graph_digest(changed) == graph_digest(graph)) continue;
    throw InputError(fmt::format(
        "the param '{0}' cannot be tuned: {0}={1} changes what '{2}' computes, and not only how; "
        "tune once for each value, with --set",
        axis.name, value, graph.name));
  }
  if (!any_suits) throw InputError(mistake);
}

}  // namespace kw

#include "tools/kernels.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/syntax/parser.h"
#include "ops/registry.h"
#include "support/suggest.h"
#include "support/text.h"
#include "tools/claims.h"
#include "tools/flags.h"

namespace kw::cli {
namespace {

std::string settings_for(const ParsedFile& file, Params params) {
  std::erase_if(
      params, [&](const auto& param) { return std::ranges::count(file.params, param.first) == 0; });
  return assignments_text(params);
}

void check_pattern(const std::string& pattern, const std::vector<SelectedKernel>& kernels) {
  std::vector<std::string_view> names;
  for (const SelectedKernel& kernel : kernels) {
    if (matches_glob(pattern, kernel.graph.name)) return;
    names.emplace_back(kernel.graph.name);
  }
  const std::string suggestion = did_you_mean(pattern, names);
  throw InputError(
      fmt::format("no kernel matches '{}'{}", pattern,
                  suggestion.empty() ? "; there are: " + join_names(names) : suggestion));
}

}  // namespace

std::string SelectedKernel::state_name() const {
  std::string name = text_or_empty(state, "state");
  std::ranges::replace(name, ' ', ',');
  return name;
}

std::string SelectedKernel::folder_in(const std::string& folder) const {
  return folder.empty() || state.empty() ? folder : folder + "/" + state_name();
}

std::vector<SelectedKernel> select_kernels(Files files) {
  return select_kernels(files, params_flag(), FLAGS_generated);
}

std::vector<SelectedKernel> read_kernels(Files files, const Params& params, bool generated) {
  if (files.empty()) throw InputError("name a .kw file, or see --help");
  std::vector<SelectedKernel> kernels;
  for (ParsedFile& file : parse_files(files, builtin_ops(), {params})) {
    if (file.kernels.empty()) throw InputError(fmt::format("'{}' has no kernel", file.path));
    for (Graph& graph : file.kernels) {
      if (generated) graph.implementation.reset();
      graph.batch_invariant |= FLAGS_batch_invariant;
      kernels.push_back({file.path, std::move(graph), settings_for(file, params)});
    }
  }
  return kernels;
}

std::vector<SelectedKernel> select_kernels(Files files, const Params& params, bool generated) {
  std::vector<SelectedKernel> kernels = read_kernels(files, params, generated);
  const std::vector<std::string> patterns = split_list(FLAGS_kernel);

  for (const std::string& pattern : patterns) check_pattern(pattern, kernels);
  std::erase_if(kernels, [&](const SelectedKernel& kernel) {
    return !patterns.empty() && std::ranges::none_of(patterns, [&](const std::string& pattern) {
      return matches_glob(pattern, kernel.graph.name);
    });
  });
  claim_kernel_files(kernels);
  return kernels;
}

}  // namespace kw::cli

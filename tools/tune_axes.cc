#include "tools/tune_axes.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/timing/bench/axis.h"
#include "harness/timing/tune/search_space.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"
#include "support/files.h"
#include "tools/flags.h"
#include "tools/knob_axis.h"

DECLARE_string(axis);

namespace kw::cli {

TuneAxes::TuneAxes(Files files, std::span<const SelectedKernel> kernels) {
  if (FLAGS_axis.empty()) return;
  std::vector<std::string_view> params;
  for (const ParsedFile& file : parse_files(files, builtin_ops(), {params_flag()})) {
    const auto& names = declared_.emplace(file.path, file.params).first->second;
    params.insert(params.end(), names.begin(), names.end());
  }
  std::set<std::string> unused;
  for (const std::string& spelling : split_outside_brackets(FLAGS_axis)) {
    const Axis axis = parse_axis(spelling);
    const bool is_param = std::ranges::count(params, axis.name) != 0;
    if (!is_param) check_knob_axis(axis, params);
    const SearchAxis& added =
        is_param ? params_.emplace_back(SearchAxis{axis.name, axis.values})
                 : knobs_.emplace_back(SearchAxis{knob_of(axis.name), axis.values});
    if (!unused.insert(added.name).second) {
      throw InputError(fmt::format("the axis '{}' is given twice", axis.name));
    }
  }
  for (const SelectedKernel& kernel : kernels) {
    const auto file =
        std::make_shared<const SourceFile>(SourceFile{kernel.file, read_file(kernel.file)});
    for (const SearchAxis& axis : params_) {
      if (declares(kernel.file, axis.name))
        check_keeps_graph(axis, kernel.graph, file, kernel.settings);
    }
    for (const SearchAxis& axis : of(kernel)) unused.erase(axis.name);
  }
  if (unused.empty()) return;
  throw InputError(fmt::format(
      "the axis '{}' applies to no chosen kernel; params are for foreign code, knobs for generated",
      *unused.begin()));
}

std::vector<SearchAxis> TuneAxes::of(const SelectedKernel& kernel) const {
  if (!kernel.graph.implementation) return knobs_;
  std::vector<SearchAxis> axes = params_;
  std::erase_if(axes, [&](const SearchAxis& axis) { return !declares(kernel.file, axis.name); });
  return axes;
}

bool TuneAxes::declares(const std::string& file, const std::string& param) const {
  return std::ranges::count(declared_.at(file), param) != 0;
}

}  // namespace kw::cli

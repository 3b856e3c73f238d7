#include "tools/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "codegen/schedule/schedule.h"
#include "harness/results/destinations.h"
#include "harness/timing/bench/axis.h"
#include "harness/timing/bench/bench_result.h"
#include "harness/timing/bench/timing_options.h"
#include "ir/dtype.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"
#include "support/number_text.h"
#include "support/text.h"
#include "tools/flags.h"
#include "tools/knob_axis.h"
#include "tools/output.h"
#include "tools/shard.h"

DEFINE_string(axis, "", "sweep a param or a knob: rows[pow2]=[6:10:2], T=[f16,f32], unroll=[1,2]");

namespace kw::cli {
namespace {

// The library has the list, since users' benchmark programs take these flags too.
[[maybe_unused]] const bool kTimingFlagsAreDefined = [] {
  for (const TimingFlag& flag : timing_flags()) {
    auto* name = new std::string(flag.name);
    std::ranges::replace(*name, '-', '_');
    const auto define = [&]<class T>(T* values) {
      [[maybe_unused]] const gflags::FlagRegisterer done(name->c_str(), flag.help, __FILE__, values,
                                                         values + 1);
    };
    flag.is_switch ? define(new bool[2]{}) : define(new std::string[2]);
  }
  return true;
}();

/// The names of each file's params.
using Declared = std::map<std::string, std::vector<std::string>>;

bool is_param(const std::string& axis, const Declared& declared) {
  return std::ranges::any_of(
      declared, [&](const auto& file) { return std::ranges::count(file.second, axis) != 0; });
}

void check_param_axis(const Axis& axis) {
  if (axis.kind != AxisKind::real && axis.kind != AxisKind::string) return;
  // This says which value is wrong.
  make_axis(axis.name, parse_number<double>(axis.values[0]) ? AxisKind::integer : AxisKind::dtype,
            axis.values);
  throw InputError(
      fmt::format("the axis '{}' is a param, so it takes integers or dtypes", axis.name));
}

/// Makes the states of kernels, and reads each file only once for each set of params.
class StateMaker {
 public:
  StateMaker(Files files, Params params) : params_(std::move(params)) {
    for (ParsedFile& file : parse_files(files, builtin_ops(), {params_})) {
      declared_[file.path] = std::move(file.params);
    }
    std::vector<std::string_view> all_params;
    for (const auto& [file, names] : declared_) {
      all_params.insert(all_params.end(), names.begin(), names.end());
    }
    for (const std::string& spelling : split_outside_brackets(FLAGS_axis)) {
      const Axis& axis = axes_.emplace_back(parse_axis(spelling));
      is_param(axis.name, declared_) ? check_param_axis(axis) : check_knob_axis(axis, all_params);
    }
  }

  /// Before any state is made, since each holds a graph.
  void check_size(std::span<const SelectedKernel> kernels) const {
    double states = 0;
    for (const SelectedKernel& kernel : kernels) {
      double own = 1;
      for (const Axis& axis : axes_of(kernel)) own *= static_cast<double>(axis.values.size());
      states += own;
    }
    if (states <= kMostStates) return;
    throw InputError(fmt::format("the axes make more than {} states: {:.0f}, over {} kernel(s)",
                                 kMostStates, states, kernels.size()));
  }

  void add_states(const SelectedKernel& kernel, std::vector<SelectedKernel>& states) {
    const std::vector<Axis> axes = axes_of(kernel);
    for (const Axis& axis : axes) used_.push_back(axis.name);
    const std::vector<Point> points = cartesian_product(axes);
    for (const Point& point : points) states.push_back(state_at(kernel, point));
    const auto own = std::span(states).last(points.size());
    if (std::ranges::count(own, "", &SelectedKernel::skip_reason) == 0) {
      throw InputError(own[0].skip_reason);
    }
  }

  void check_every_axis_used() const {
    for (const Axis& axis : axes_) {
      if (std::ranges::count(used_, axis.name) != 0) continue;
      throw InputError(fmt::format(
          "the axis '{}' applies to no chosen kernel; knobs apply only to generated code",
          axis.name));
    }
  }

 private:
  std::vector<Axis> axes_of(const SelectedKernel& kernel) const {
    std::vector<Axis> axes = axes_;
    std::erase_if(axes, [&](const Axis& axis) {
      return is_param(axis.name, declared_) ? !declares(kernel, axis.name)
                                            : kernel.graph.implementation != nullptr;
    });
    return axes;
  }

  bool declares(const SelectedKernel& kernel, const std::string& param) const {
    return std::ranges::count(declared_.at(kernel.file), param) != 0;
  }

  SelectedKernel state_at(const SelectedKernel& kernel, const Point& point) {
    SelectedKernel state = kernel;
    state.state = point_json(point);
    Params params = params_;
    std::erase_if(params, [&](const auto& param) { return !declares(kernel, param.first); });
    for (const AxisValue& axis : point) {
      if (declares(kernel, axis.name)) {
        params.emplace_back(axis.name, axis.value);
        state.settings = joined_lists(state.settings, axis.name + "=" + axis.value);
      } else {
        state.schedule = joined_lists(state.schedule, knob_of(axis.name) + "=" + axis.value);
      }
    }
    try {
      std::vector<Graph>& graphs = parsed_[{kernel.file, params}];
      if (graphs.empty()) graphs = parse_file(kernel.file, builtin_ops(), {params});
      state.graph = *std::ranges::find(graphs, kernel.graph.name, &Graph::name);
      state.graph.batch_invariant = kernel.graph.batch_invariant;
      if (!kernel.graph.implementation) state.graph.implementation.reset();
    } catch (const InputError& error) {
      state.skip_reason = error.what();
    }
    return state;
  }

  Params params_;
  Declared declared_;
  std::vector<Axis> axes_;
  std::vector<std::string> used_;
  std::map<std::pair<std::string, Params>, std::vector<Graph>> parsed_;
};

}  // namespace

std::vector<SelectedKernel> select_states(Files files, const Params& params, bool generated) {
  return states_of(select_kernels(files, params, generated), files, params);
}

std::vector<SelectedKernel> states_of(std::vector<SelectedKernel> kernels, Files files,
                                      const Params& params) {
  if (FLAGS_axis.empty()) return kernels;
  // Or its mistake would pass for that of each state.
  parse_overrides(FLAGS_schedule);
  StateMaker maker(files, params);
  maker.check_size(kernels);
  std::vector<SelectedKernel> states;
  for (const SelectedKernel& kernel : kernels) maker.add_states(kernel, states);
  maker.check_every_axis_used();
  return states;
}

std::vector<SelectedKernel> select_states(Files files) {
  return select_states(files, params_flag(), FLAGS_generated);
}

Exit sweep_status(std::span<const StageResult> results, std::size_t states) {
  std::vector<StageResult> deciding = without_skipped_states(results);
  // Another shard may have the states of a kernel that can run.
  if (results.size() < states) {
    std::erase_if(deciding, [](const auto& result) { return result.finding(kSkippedState); });
  }
  return exit_status(deciding);
}

void write_tables(const Table& table) {
  const std::string markdown = to_markdown(table);
  if (!FLAGS_axis.empty() && FLAGS_markdown != "-") tell('\n' + markdown);
  write_own_report(FLAGS_markdown, markdown);
  write_own_report(FLAGS_csv, to_csv(table));
}

void write_own_report(const std::string& path, std::string_view text) {
  // A table does not say which shard it is of, so no shard can tell whether the path is taken.
  const bool is_shared = this_shard().count > 1 && !path.empty() && !is_stream(path);
  write_report(is_shared ? shard_path(path, this_shard()) : path, text);
}

}  // namespace kw::cli

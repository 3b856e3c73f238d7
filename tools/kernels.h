#pragma once

#include <string>
#include <vector>

#include "harness/results/json.h"
#include "ir/graph.h"
#include "kernwright/kernel.h"
#include "tools/command.h"

namespace kw::cli {

struct SelectedKernel {
  std::string file;
  Graph graph;
  /// The part of --set that its file declares.
  std::string settings;
  /// In a sweep: the keys `state` and `axes`, the knobs that they set, and why it cannot run.
  Json state = {};
  std::string schedule = {};
  std::string skip_reason = {};

  /// Such as "rows=64,T=f16"; empty outside a sweep.
  std::string state_name() const;
  /// Where its files go: in a sweep, each state has a folder of its own in `folder`.
  std::string folder_in(const std::string& folder) const;
};

/// The kernels of `files` under --set that --kernel picks, in the files' order. There is at least
/// one: a name or glob that matches nothing throws InputError.
std::vector<SelectedKernel> select_kernels(Files files);
/// The same, with these in place of --set and --generated.
std::vector<SelectedKernel> select_kernels(Files files, const Params& params, bool generated);
/// Likewise, whatever --kernel says.
std::vector<SelectedKernel> read_kernels(Files files, const Params& params, bool generated);

}  // namespace kw::cli

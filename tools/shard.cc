#include "tools/shard.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/database/tuning_key.h"
#include "harness/run/own_gpu.h"
#include "support/digest.h"
#include "tools/flags.h"
#include "tools/output.h"

DEFINE_string(shard, "", "i/n: only the i-th of n parts; by default as mpirun or srun says");

namespace kw::cli {
namespace {

Shard chosen;

/// The flags in which the shards of one job must agree. The rest name files or hardware.
constexpr const char* kFlagsOfJob[] = {"schedule", "math", "seed",     "quick",  "thorough",
                                       "without",  "axis", "strategy", "budget", "same_bits"};

}  // namespace

void add_to_job(std::string_view part) { chosen.job = short_digest({chosen.job, part}); }

void choose_shard(const Command& command) {
  // For health, these mean all of a vendor's GPUs.
  if (command.name != "health" && (FLAGS_device == "cuda" || FLAGS_device == "hip")) {
    FLAGS_device = to_string(own_gpu(parse_device_spec(FLAGS_device), std::nullopt));
  }
  if (std::ranges::count(command.flags, "shard") == 0) return;
  chosen =
      FLAGS_shard.empty() ? shard_from_environment().value_or(Shard{}) : parse_shard(FLAGS_shard);
  add_to_job(command.name);
  for (const char* flag : kFlagsOfJob) {
    std::string value;
    gflags::GetCommandLineOption(flag, &value);
    add_to_job(value);
  }
}

const Shard& this_shard() { return chosen; }

bool shard_is_from_environment() { return FLAGS_shard.empty(); }

std::vector<SelectedKernel> my_shard(std::span<const SelectedKernel> kernels) {
  if (chosen.count == 1) return {kernels.begin(), kernels.end()};
  std::vector<SelectedKernel> mine;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const Graph& graph = kernels[i].graph;
    add_to_job(graph.name + graph_digest(graph) + code_name(graph));
    if (chosen.takes(i)) mine.push_back(kernels[i]);
  }
  say(fmt::format("Shard {} takes {} of {}\n", to_string(chosen), mine.size(), kernels.size()));
  return mine;
}

}  // namespace kw::cli

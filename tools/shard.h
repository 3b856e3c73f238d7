#pragma once

#include <span>
#include <vector>

#include "harness/results/shard/shard.h"
#include "tools/kernels.h"

namespace kw::cli {

/// Reads --shard, or else the environment, if the command takes that flag. Where several ranks
/// share a node, it also gives `--device cuda` or `hip` this rank's GPU.
void choose_shard(const Command& command);

/// 1/1 unless the work is divided.
const Shard& this_shard();
/// Whether mpirun or srun chose it, so that every shard has the same command line.
bool shard_is_from_environment();

/// Notes something in which the shards of one job must agree.
void add_to_job(std::string_view part);

/// The kernels that --shard gives to this process.
std::vector<SelectedKernel> my_shard(std::span<const SelectedKernel> kernels);

}  // namespace kw::cli

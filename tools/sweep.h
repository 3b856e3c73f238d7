#pragma once

#include <span>
#include <vector>

#include "harness/results/table.h"
#include "tools/cases.h"

// Sweeps over --axis, and their tables.
namespace kw::cli {

/// Each selected kernel at each combination of the --axis values that apply to it, with `params` in
/// place of --set and `generated` of --generated. Throws InputError for an axis that is neither a
/// param nor a knob.
std::vector<SelectedKernel> select_states(Files files, const Params& params, bool generated);

std::vector<SelectedKernel> select_states(Files files);
/// The same, for kernels that have been read from `files` under `params`.
std::vector<SelectedKernel> states_of(std::vector<SelectedKernel> kernels, Files files,
                                      const Params& params);

/// As `exit_status`, for this shard's results of so many states. A state that its values make
/// illegal does not count.
Exit sweep_status(std::span<const StageResult> results, std::size_t states);

/// Writes --markdown and --csv, and shows the table if there is a sweep.
void write_tables(const Table& table);
/// Writes the report of one shard beside those of the others.
void write_own_report(const std::string& path, std::string_view text);

}  // namespace kw::cli

#pragma once

#include <span>
#include <vector>

#include "harness/results/table.h"
#include "tools/cases.h"

// What bench and compare share.
namespace kw::cli {

/// Two lists with commas as one. Either may be empty.
std::string joined(const std::string& list, const std::string& items);

/// Each selected kernel at each combination of the --axis values that apply to it, with `params` in
/// place of --set and `generated` of --generated. Throws InputError for an axis that is neither a
/// param nor a knob.
std::vector<SelectedKernel> select_states(Files files, const Params& params, bool generated);

/// Those of the named flags that were given, with their text.
Record given_flags(std::span<const std::string_view> names);
/// The same, as they are typed, with a space before each.
std::string as_arguments(const Record& flags);
/// Throws InputError if one of them was given.
void refuse_flags(const std::vector<std::string_view>& names, std::string_view why);

/// Throws InputError now if a report could not be written at the end.
void check_report_flags();
/// Writes --markdown and --csv, and shows the table if there is a sweep.
void write_tables(const Table& table);
/// Writes the report of one shard beside those of the others.
void write_own_report(const std::string& path, std::string_view text);

}  // namespace kw::cli

#pragma once

#include <gflags/gflags.h>

#include <string>
#include <string_view>
#include <vector>

#include "kernwright/kernel.h"
#include "support/settings.h"

// The flags that several commands take. A command's own are in its file.
DECLARE_string(device);
DECLARE_string(target);
DECLARE_string(kernel);
DECLARE_bool(generated);
DECLARE_string(set);
DECLARE_string(schedule);
DECLARE_string(math);
DECLARE_bool(batch_invariant);
DECLARE_string(inputs);
DECLARE_uint64(seed);
DECLARE_double(timeout);
DECLARE_string(json);
DECLARE_string(markdown);
DECLARE_string(csv);
DECLARE_string(nvbench_json);
DECLARE_string(db);
DECLARE_uint64(jobs);

namespace kw::cli {

/// Whether the flag is a comma-separated list that grows each time it is given.
bool adds_up(std::string_view flag);

// These throw InputError for a bad value.

Params params_flag();
MathMode math_flag();
double timeout_flag();
int jobs_flag();

/// Those of the named flags that were given, with their text.
Settings given_flags(const std::vector<std::string_view>& names);
/// Throws InputError if one of them was given.
void refuse_flags(const std::vector<std::string_view>& names, std::string_view why);

// These spell a command for a shell. Each flag has a space before it, and one that is empty is left
// out.
std::string file_argument(const std::string& path);
std::string flag_argument(std::string_view flag, const std::string& value);
std::string as_arguments(const Settings& flags);

}  // namespace kw::cli

#include "tools/flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/worker/worker_process.h"
#include "support/command_line.h"

DEFINE_string(device, "auto", "cuda[:N], hip[:N], emulator, or auto: a GPU, else the emulator");
DEFINE_string(target, "", "such as sm_90, h100 or gfx942; by default the GPU's own, else sm_90");
DEFINE_string(kernel, "", "the kernels to use, as names or globs: a,sum_*; by default all");
DEFINE_bool(generated, false, "use generated code also for a kernel that has an implement block");
DEFINE_string(set, "", "values for the file's params and sizes: rows=64,T=bf16");
DEFINE_string(schedule, "", "knobs to override: key=value,...; 2.key=value for the second launch");
DEFINE_string(math, "strict", "strict (IEEE) or fast");
DEFINE_bool(batch_invariant, false,
            "a row's bits must not depend on the batch, its place or the schedule");
DEFINE_string(inputs, "", "a folder with NAME.npy for each input, or a .safetensors file");
DEFINE_uint64(seed, 0, "chooses the generated inputs");
DEFINE_double(timeout, 600, "seconds after which a kernel fails; 0 for no limit");
DEFINE_string(db, "", "a tuning database, whose schedules replace the default ones");
DEFINE_uint64(jobs, 0, "compilers or workers at once; 0 for all cores but two, up to 16");
DEFINE_string(json, "", "also write the results as JSON to this path, or to stdout for -");
DEFINE_string(markdown, "", "likewise, as a Markdown table");
DEFINE_string(csv, "", "likewise, as CSV");
DEFINE_string(nvbench_json, "", "likewise, for NVBench's compare scripts");

namespace kw::cli {

bool adds_up(std::string_view flag) {
  return flag == "kernel" || flag == "set" || flag == "schedule" || flag == "without" ||
         flag == "checks" || flag == "axis" || flag == "metrics" || flag == "expect" ||
         flag == "new-set" || flag == "new-schedule";
}

Params params_flag() { return parse_assignments(FLAGS_set, "--set"); }

MathMode math_flag() {
  if (FLAGS_math == "strict") return MathMode::strict;
  if (FLAGS_math == "fast") return MathMode::fast;
  throw InputError(fmt::format("--math is strict or fast, not '{}'", FLAGS_math));
}

double timeout_flag() {
  if (std::isnan(FLAGS_timeout) || FLAGS_timeout < 0) {
    throw InputError(fmt::format("--timeout is a number of seconds, not '{}'", FLAGS_timeout));
  }
  return FLAGS_timeout;
}

int jobs_flag() {
  constexpr std::uint64_t kMostJobs = 256;
  if (FLAGS_jobs > kMostJobs) throw InputError(fmt::format("--jobs is at most {}", kMostJobs));
  return FLAGS_jobs != 0 ? static_cast<int>(FLAGS_jobs) : default_worker_count();
}

Settings given_flags(const std::vector<std::string_view>& names) {
  Settings flags;
  for (const std::string_view name : names) {
    const auto info = gflags::GetCommandLineFlagInfoOrDie(std::string(name).c_str());
    if (!info.is_default) flags.emplace(name, info.current_value);
  }
  return flags;
}

void refuse_flags(const std::vector<std::string_view>& names, std::string_view why) {
  const Settings given = given_flags(names);
  if (!given.empty()) throw InputError(fmt::format("--{} {}", given.begin()->first, why));
}

std::string file_argument(const std::string& path) {
  return (path.starts_with('-') ? "./" : "") + shell_quoted(path);
}

std::string flag_argument(std::string_view flag, const std::string& value) {
  return value.empty() ? "" : fmt::format(" --{} {}", flag, shell_quoted(value));
}

std::string as_arguments(const Settings& flags) {
  std::string text;
  for (const auto& [flag, value] : flags) {
    if (gflags::GetCommandLineFlagInfoOrDie(flag.c_str()).type != "bool") {
      text += flag_argument(flag, value);
    } else if (value == "true") {
      text += " --" + flag;
    }
  }
  return text;
}

}  // namespace kw::cli

#include "api/bench/program_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "harness/timing/bench/axis.h"
#include "harness/timing/bench/timing_options.h"
#include "kernwright/error.h"
#include "support/command_line.h"
#include "support/number_text.h"

namespace kw {
namespace {

std::vector<TimingFlag> all_flags() {
  std::vector<TimingFlag> flags = {
      {"help", "print this", true},
      {"list", "print the benchmarks and their axes, and run nothing", true},
      {"benchmark", "the benchmarks to run, as names or globs: a,copy_*; by default all"},
      {"axis", "other values for an axis: n=[1,2], n[pow2]=[6:10:2], T=f32"},
      {"device", "cuda[:N], hip[:N], emulator, or auto: a GPU, else the emulator"},
      {"target", "such as sm_90 or gfx942; by default the GPU's own, else sm_90"},
      {"seed", "chooses the generated inputs"},
      {"json", "write the results as JSON to this path, or to stdout for -"},
      {"markdown", "likewise, as a Markdown table"},
      {"csv", "likewise, as CSV"},
      {"nvbench-json", "likewise, for NVBench's compare scripts"}};
  std::ranges::copy(timing_flags(), std::back_inserter(flags));
  return flags;
}

void set(ProgramFlags& flags, std::string_view name, const std::string& value) {
  const auto extend = [&](std::vector<std::string>& list) {
    std::ranges::move(split_outside_brackets(value), std::back_inserter(list));
  };
  if (name == "help" || name == "h") flags.help = true;
  if (name == "list") flags.list = value != "false";
  if (name == "benchmark") extend(flags.benchmarks);
  if (name == "axis") extend(flags.axes);
  if (name == "device") flags.device = value;
  if (name == "target") flags.target = value;
  if (name == "json") flags.json = value;
  if (name == "markdown") flags.markdown = value;
  if (name == "csv") flags.csv = value;
  if (name == "nvbench-json") flags.nvbench_json = value;
  if (std::ranges::count(timing_flags(), name, &TimingFlag::name) != 0) {
    flags.timing[std::string(name)] = value;
  }
  if (name != "seed") return;
  const auto seed = parse_number<std::uint64_t>(value);
  if (!seed) throw InputError(fmt::format("--seed takes a whole number from 0, not '{}'", value));
  flags.seed = *seed;
}

}  // namespace

ProgramFlags read_program_flags(std::span<const std::string> words) {
  std::vector<std::string_view> names{"h"};
  std::vector<std::string_view> valued;
  for (const TimingFlag& flag : all_flags()) {
    names.emplace_back(flag.name);
    if (!flag.is_switch) valued.emplace_back(flag.name);
  }
  const auto [given, operands] = split_command_line(
      words, [&](const std::string& name) { return std::ranges::count(valued, name) != 0; });
  ProgramFlags flags;
  for (const Flag& flag : given) {
    check_flag(flag, names, "this program");
    set(flags, flag.name, flag.value.value_or(""));
  }
  if (!operands.empty()) throw InputError(fmt::format("'{}' is no flag; see --help", operands[0]));
  return flags;
}

std::string program_help(std::string_view program) {
  std::string text = fmt::format(
      "usage: {} [FLAGS]\n\nRuns each benchmark for every combination of its axes.\n\nflags:\n",
      program);
  for (const TimingFlag& flag : all_flags()) {
    text += fmt::format("  --{:<12} {}\n", flag.name, flag.help);
  }
  return text;
}

}  // namespace kw

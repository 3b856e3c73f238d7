#include "api/bench/program_flags.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "harness/timing/bench/axis.h"
#include "harness/timing/bench/timing_options.h"
#include "kernwright/error.h"
#include "support/number_text.h"
#include "support/suggest.h"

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

TimingFlag find_flag(std::string_view name) {
  std::vector<std::string_view> names;
  for (const TimingFlag& flag : all_flags()) {
    if (flag.name == name) return flag;
    names.emplace_back(flag.name);
  }
  const auto nearest = nearest_name(name, names);
  throw InputError(
      fmt::format("there is no flag --{}; {}", name,
                  nearest ? fmt::format("did you mean --{}?", *nearest) : "see --help"));
}

void set(ProgramFlags& flags, std::string_view name, const std::string& value) {
  const auto extend = [&](std::vector<std::string>& list) {
    std::ranges::move(split_outside_brackets(value), std::back_inserter(list));
  };
  if (name == "help") flags.help = true;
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
  ProgramFlags flags;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string word = words[i] == "-h" ? "--help" : words[i];
    if (!word.starts_with("--")) throw InputError(fmt::format("'{}' is no flag; see --help", word));
    const std::size_t equals = word.find('=');
    const TimingFlag flag = find_flag(word.substr(0, equals).substr(2));
    std::string value = flag.is_switch ? "true" : "";
    if (equals != word.npos) {
      value = word.substr(equals + 1);
    } else if (!flag.is_switch && i + 1 < words.size() && !words[i + 1].starts_with("--")) {
      value = words[++i];
    }
    if (value.empty()) throw InputError(fmt::format("--{} needs a value", flag.name));
    set(flags, flag.name, value);
  }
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

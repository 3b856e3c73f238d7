#include "kernwright/profile.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "harness/hardware/profile/expectations.h"
#include "harness/hardware/profile/profile_stage.h"
#include "harness/hardware/profile/trace.h"
#include "harness/results/destinations.h"
#include "support/text.h"
#include "tools/cases.h"
#include "tools/flags.h"
#include "tools/output.h"

DEFINE_string(metrics, "", "the metrics to count: a,b; by default the kernel is diagnosed");
DEFINE_bool(whole_call, false, "one range for all of a kernel's launches, not one for each");
DEFINE_string(expect, "", "fail unless each holds: 'sector_efficiency>0.9,limit!=spills'");
DEFINE_bool(sample, false, "sample the metrics over time, while the kernel is called repeatedly");
DEFINE_double(interval, 100, "with --sample: microseconds between samples");
DEFINE_int64(buffer, 16384, "with --sample: about how many samples can wait to be read");
DEFINE_int64(calls, 20, "with --sample: how often to call the kernel");
DEFINE_string(trace, "", "with --sample: write a Chrome or Perfetto trace to this path");
DEFINE_bool(list, false, "list the metrics that have each WORD in their name or description");
DEFINE_bool(passes, false, "say how many passes --metrics need");

namespace kw::cli {
namespace {

MetricQuery query_flags() { return {FLAGS_device, FLAGS_target, FLAGS_sample}; }

Exit list_metrics(Files words) {
  const std::vector<MetricInfo> metrics = find_metrics({words.begin(), words.end()}, query_flags());
  JsonList records;
  std::string text;
  for (const auto& [name, description, suffixes] : metrics) {
    text += fmt::format("{}  {}\n", name, description);
    if (metrics.size() == 1 && !suffixes.empty()) {
      text += fmt::format("suffixes: {}\n", fmt::join(suffixes, " "));
    }
    JsonList endings;
    endings.reserve(suffixes.size());
    for (const std::string& suffix : suffixes) endings.push_back({{"name", suffix}});
    records.push_back(
        {{"name", name}, {"description", description}, {"suffixes", std::move(endings)}});
  }
  if (metrics.empty()) throw InputError("no metric has all of those words");
  say(text);
  write_json({{"schema", 1}, {"metrics", std::move(records)}});
  return Exit::passed;
}

Exit say_passes(Files files) {
  if (!files.empty()) throw InputError("--passes takes --metrics, and no file");
  const std::int64_t passes = count_passes(split_list(FLAGS_metrics), query_flags());
  say(fmt::format("{} pass{}\n", passes, passes == 1 ? "" : "es"));
  write_json({{"schema", 1}, {"passes", passes}});
  return Exit::passed;
}

void check_profile_flags() {
  parse_expectations(FLAGS_expect);
  if (!FLAGS_sample) refuse_flags({"interval", "buffer", "calls", "trace"}, "needs --sample");
  if (FLAGS_sample && FLAGS_whole_call) throw InputError("--sample has no ranges for --whole-call");
  if (FLAGS_calls < 1 || FLAGS_calls > 100'000) throw InputError("--calls is from 1 to 100000");
}

Exit profile(Files files) {
  if (FLAGS_list && FLAGS_passes) throw InputError("give --list or --passes, not both");
  if (FLAGS_list) return list_metrics(files);
  if (FLAGS_passes) return say_passes(files);
  check_profile_flags();
  Placement placement = device_placement();
  placement.profiles = true;
  const std::string arguments = as_arguments(given_flags(
      {"metrics", "whole-call", "expect", "sample", "interval", "buffer", "calls", "seed"}));
  const auto [device, results] =
      run_cases(select_kernels(files), placement, arguments, [](const SelectedKernel& kernel) {
        return ProfileRequest{.kernel = request_for(kernel),
                              .metrics = FLAGS_metrics,
                              .expect = FLAGS_expect,
                              .whole_call = FLAGS_whole_call,
                              .sample = FLAGS_sample,
                              .interval_us = FLAGS_interval,
                              .capacity = FLAGS_buffer,
                              .calls = FLAGS_calls,
                              .seed = FLAGS_seed};
      });
  if (!FLAGS_trace.empty()) write_report(FLAGS_trace, chrome_trace(results));
  return exit_status(results);
}

}  // namespace

Command profile_command() {
  return {
      .name = "profile",
      .arguments = "FILE... [FLAGS] | --list [WORD...] | --passes --metrics A,B",
      .summary = "read hardware counters, and name what limits a kernel",
      .description =
          R"(Runs each kernel on random inputs, sets its traffic against the bytes that it needs, and names the
likely limit. It does not check the results. The emulator gives the counts that it knows exactly.
--list and --passes need no GPU.

  kernwright profile examples/profile/slow.kw
  kernwright profile examples/reduce.kw --expect 'limit!=bank_conflicts'
  kernwright profile examples/reduce.kw --sample --interval 20 --trace trace.json
  kernwright profile --list dram bytes)",
      .flags = {"kernel",     "generated", "set",    "device",          "target",
                "schedule",   "db",        "math",   "batch-invariant", "metrics",
                "whole-call", "expect",    "sample", "interval",        "buffer",
                "calls",      "trace",     "list",   "passes",          "seed",
                "timeout",    "json"},
      .run = profile};
}

}  // namespace kw::cli

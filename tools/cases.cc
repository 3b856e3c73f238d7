#include "tools/cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "harness/device/open_device.h"
#include "harness/kernels/kernel_request.h"
#include "harness/results/report.h"
#include "harness/timing/bench/bench_result.h"
#include "harness/worker/session.h"
#include "ir/syntax/printer.h"
#include "support/text.h"
#include "tools/flags.h"
#include "tools/output.h"
#include "tools/shard.h"

namespace kw::cli {
namespace {

std::string repeat_command(const Job& job, const SelectedKernel& kernel, const Json& device,
                           const StageResult& result) {
  std::string settings = kernel.settings;
  for (const auto& [name, value] : object_or_empty(result.details, "sizes").items()) {
    if (!parse_settings(kernel.settings).contains(name))
      settings = joined_lists(settings, fmt::format("{}={}", name, value.get<std::int64_t>()));
  }
  std::string command = fmt::format("kernwright {} {}", job.stage, file_argument(kernel.file));
  command += flag_argument("kernel", job.kernel) + flag_argument("set", settings);
  // A foreign kernel may have gone to another device than the session's.
  if (!kernel.graph.implementation || FLAGS_device != "auto")
    command += flag_argument("device", text_or_empty(device, "id"));
  return command + flag_argument("target", FLAGS_target) +
         flag_argument("schedule", joined_lists(FLAGS_schedule, kernel.schedule)) +
         as_arguments(given_flags({"db", "math", "batch-invariant", "generated"}));
}

std::string specification(Graph graph) {
  graph.implementation.reset();
  return to_string(graph);
}

/// A state of a sweep that its values make illegal is skipped, and is no mistake of the user's.
StageResult run_unless_illegal(Session& session, const SelectedKernel& kernel, const Job& job,
                               double timeout_seconds) {
  std::string reason = kernel.skip_reason;
  if (reason.empty()) {
    StageResult result = session.run(job, timeout_seconds);
    const Finding* mistake = result.finding("bad_input");
    // Foreign code that cannot be built for a state is what a sweep of checks is meant to find.
    const bool is_wrong =
        kernel.graph.implementation && is_one_of(job.stage, {"verify", "compile"});
    if (mistake == nullptr || kernel.state.empty() || is_wrong) return result;
    reason = mistake->message;
  }
  StageResult result = begin_result(job.kernel, job.stage, RanOn::none);
  result.skip(kSkippedState, std::move(reason));
  return result;
}

}  // namespace

std::string heading(const Json& device, std::string_view stage) {
  const auto text = [&](std::string_view key) { return device.at(key).get<std::string>(); };
  if (text("kind") == kReferenceDevice) return "On the CPU reference\n";
  if (stage == "compile") return fmt::format("For {} ({})\n", text("target"), text("model"));
  if (text("kind") == "emulator") {
    return fmt::format("On the emulator, as {}{}\n", text("target"),
                       FLAGS_device == "auto" ? ": there is no GPU for it" : "");
  }
  return fmt::format("On {}, {} ({})\n", text("id"), text("name"), text("target"));
}

std::string tally(std::span<const StageResult> results) {
  std::string text;
  for (const Outcome& outcome : kOutcomes) {
    const auto count = std::ranges::count(results, &outcome, &StageResult::outcome);
    if (count > 0) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, outcome.counted);
  }
  return (text.empty() ? "no results" : text) + '\n';
}

void tell(std::string_view text) {
  if (FLAGS_markdown != "-" && FLAGS_csv != "-" && FLAGS_nvbench_json != "-") return say(text);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

Placement device_placement() { return {to_string(parse_device_spec(FLAGS_device)), FLAGS_target}; }

KernelRequest request_for(const SelectedKernel& kernel) {
  KernelRequest request = request_for(
      kernel.graph, {math_flag(), joined_lists(FLAGS_schedule, kernel.schedule), FLAGS_db});
  request.set = kernel.settings;
  request.any_device = FLAGS_device == "auto";
  return request;
}

std::string seed_argument() { return flag_argument("seed", std::to_string(FLAGS_seed)); }

void show(const StageResult& result) {
  const Finding* mistake = result.finding("bad_input");
  if (mistake == nullptr) return tell(to_string(result));
  print_error(has_place(mistake->message) ? mistake->message
                                          : result.kernel + ": " + mistake->message);
}

CaseResults run_cases(std::span<const SelectedKernel> kernels, const Placement& placement,
                      const std::string& arguments,
                      const std::function<Job(const SelectedKernel&)>& job_of) {
  const std::string stage = job_of(kernels.front()).stage;
  const double timeout_seconds = timeout_flag();
  Session session(placement);
  tell(heading(session.device(), stage));

  std::vector<StageResult> results;
  for (const SelectedKernel& kernel : my_shard(kernels)) {
    const Job job = job_of(kernel);
    StageResult& result =
        results.emplace_back(run_unless_illegal(session, kernel, job, timeout_seconds));
    add_state(result, kernel.state);
    result.add_first({{"file", kernel.file}});
    // The emulator's own limit counts iterations, not seconds.
    if (const Finding* late = result.finding("timeout");
        late != nullptr && !late->message.starts_with("the kernel does not end")) {
      result.notes.emplace_back("--timeout sets the limit");
    }
    if (result.status == Status::fail) {
      const std::string repeat = repeat_command(job, kernel, session.device(), result) + arguments;
      result.notes.push_back("repeat with: " + repeat);
      result.details["repeat"] = repeat;
      result.details["specification"] = specification(kernel.graph);
    }
    show(result);
  }
  if (results.size() > 1) tell(tally(results));
  write_json(report_json(session.device(), results));
  return {session.device(), std::move(results)};
}

}  // namespace kw::cli

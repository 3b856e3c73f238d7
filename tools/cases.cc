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
#include "tools/command_line.h"
#include "tools/flags.h"
#include "tools/output.h"
#include "tools/shard.h"

namespace kw::cli {
namespace {

std::string repeat_command(std::string_view name, const SelectedKernel& kernel, const Case& job,
                           const Record& device) {
  std::string command =
      fmt::format("kernwright {} {}{}", name, kernel.file.starts_with('-') ? "./" : "",
                  shell_quoted(kernel.file));
  const auto add = [&](std::string_view flag, const std::string& value) {
    if (!value.empty()) command += fmt::format(" --{} {}", flag, shell_quoted(value));
  };
  add("kernel", job.kernel);
  add("set", kernel.settings);
  // A foreign kernel may have gone to another device than the session's.
  const bool may_move = kernel.graph.implementation && job.any_device;
  if (!may_move && find_field(device, "id") != nullptr)
    add("device", field<std::string>(device, "id"));
  add("target", FLAGS_target);
  add("schedule", job.schedule);
  add("db", job.database);
  if (job.math != MathMode::strict) add("math", FLAGS_math);
  if (job.stage == Stage::verify || job.stage == Stage::bench)
    add("seed", std::to_string(job.seed));
  if (FLAGS_generated) command += " --generated";
  if (job.quick) command += " --quick";
  if (job.thorough) command += " --thorough";
  add("without", job.without);
  add("inputs", job.inputs);
  if (job.stage != Stage::verify)
    add(job.stage == Stage::compile ? "output" : "outputs", job.outputs);
  return command + kernel.repeat_arguments;
}

std::string specification(Graph graph) {
  graph.implementation.reset();
  return to_string(graph);
}

/// A state of a sweep that its values make illegal is skipped, and is no mistake of the user's.
StageResult run_unless_illegal(Session& session, const SelectedKernel& kernel, const Case& job,
                               double timeout_seconds) {
  std::string reason = kernel.skip_reason;
  if (reason.empty()) {
    StageResult result = session.run(job, timeout_seconds);
    const Finding* mistake = result.finding("bad_input");
    if (mistake == nullptr || kernel.state.empty()) return result;
    reason = mistake->message;
  }
  StageResult result = begin_result(job.kernel, "", RanOn::none);
  result.skip(kSkippedState, std::move(reason));
  return result;
}

}  // namespace

std::string heading(const Record& device, Stage stage) {
  const auto text = [&](std::string_view key) { return field<std::string>(device, key); };
  if (text("kind") == kReferenceDevice) return "On the CPU reference\n";
  if (stage == Stage::compile) return fmt::format("For {} ({})\n", text("target"), text("model"));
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

std::vector<StageResult> run_cases(std::span<const SelectedKernel> kernels,
                                   const Placement& placement, Case job) {
  const std::string_view command = to_string(job.stage);
  return run_command_cases(command, kernels, placement, std::move(job)).results;
}

CaseResults run_command_cases(std::string_view command, std::span<const SelectedKernel> kernels,
                              const Placement& placement, Case job) {
  const Record settings = job.settings;
  const std::string outputs = job.outputs;
  job.math = math_flag();
  job.seed = FLAGS_seed;
  job.database = FLAGS_db;
  job.any_device = FLAGS_device == "auto";
  const double timeout_seconds = timeout_flag();
  Session session(placement);
  tell(heading(session.device(), job.stage));

  std::vector<StageResult> results;
  for (const SelectedKernel& kernel : my_shard(kernels)) {
    job.kernel = kernel.graph.name;
    job.text = to_string(kernel.graph);
    job.origin = implementation_origin(kernel.graph);
    job.set = kernel.settings;
    job.schedule = joined_lists(FLAGS_schedule, kernel.schedule);
    job.outputs = kernel.folder_in(outputs);
    job.settings = settings;
    std::ranges::copy(kernel.stage_settings, std::back_inserter(job.settings));
    StageResult& result =
        results.emplace_back(run_unless_illegal(session, kernel, job, timeout_seconds));
    result.stage = command;
    add_state(result, kernel.state);
    result.details.insert(result.details.begin(), {"file", kernel.file});
    // The emulator's own limit counts iterations, not seconds.
    if (const Finding* late = result.finding("timeout");
        late != nullptr && !late->message.starts_with("the kernel does not end")) {
      result.notes.emplace_back("--timeout sets the limit");
    }
    if (result.status == Status::fail) {
      const std::string repeat = repeat_command(command, kernel, job, session.device());
      result.notes.push_back("repeat with: " + repeat);
      result.details.push_back({"repeat", repeat});
      result.details.push_back({"specification", specification(kernel.graph)});
    }
    if (const Finding* mistake = result.finding("bad_input")) {
      print_error(has_place(mistake->message)
                      ? mistake->message
                      : fmt::format("{}: {}", result.kernel, mistake->message));
    } else {
      tell(to_string(result));
    }
  }
  if (results.size() > 1) tell(tally(results));
  write_json(report_record(session.device(), results));
  return {session.device(), std::move(results)};
}

}  // namespace kw::cli

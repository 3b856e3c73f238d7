#include "harness/hardware/health/run_health.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/hardware/health/health_stage.h"
#include "harness/hardware/health/judge.h"
#include "harness/results/report.h"
#include "harness/worker/session.h"
#include "kernwright/error.h"
#include "runtime/device/pcie_route.h"
#include "support/files.h"

namespace kw {
namespace health {
namespace {

std::set<Check> chosen_checks(const std::vector<std::string>& names) {
  std::set<Check> checks;
  for (const std::string& name : names) checks.insert(parse_check(name));
  if (!checks.empty()) return checks;
  for (const std::string_view name : kCheckNames) checks.insert(parse_check(name));
  return checks;
}

void check_options(const HealthOptions& options) {
  if (options.device.empty()) throw InputError("name a device, or 'auto'");
  if (!options.targets.empty() && options.device != "emulator") {
    throw InputError("a GPU is checked as what it is; targets are for the device 'emulator'");
  }
  if (!(options.timeout_seconds >= 0)) throw InputError("the timeout cannot be negative");
  if (options.record == "-") throw InputError("a baseline is recorded in a file, not in '-'");
  FileClaims claims;
  claims.read(options.limits);
  claims.write({options.record, kLimitsFile});
}

/// Limits that were meant to count must not be left out in silence.
void require_a_match(const Node& node, const std::string& path) {
  for (const Gpu& gpu : node.gpus) {
    const auto matches = [&](const ModelLimits& model) { return model.matches(gpu); };
    if (gpu.is_emulated() || std::ranges::any_of(node.limits, matches)) return;
  }
  const Gpu& gpu = node.gpus.front();
  throw InputError(
      fmt::format("{} is for none of these GPUs; {} has the target '{}', the sm_count {} and the "
                  "name '{}'",
                  path, gpu.id, gpu.target, gpu.sm_count, gpu.name));
}

std::string introduce(const Node& node, const std::set<Check>& checks) {
  std::string text;
  std::set<std::string> sources;
  for (const Gpu& gpu : node.gpus) {
    text += fmt::format("{}: {}, {}, {} SMs\n", gpu.id, gpu.name, gpu.target, gpu.sm_count);
    if (gpu.is_emulated()) continue;
    for (const Check check : checks) {
      const ModelLimits* model = find_limits(node, gpu, check);
      if (model == nullptr || model->source.empty()) continue;
      sources.insert(fmt::format("The limits in {}: {}\n", model->file, model->source));
    }
  }
  for (const std::string& source : sources) text += source;
  return text;
}

std::vector<Measurement> measure(Session& session, const Node& node, Check check, double timeout) {
  std::vector<MemorySetup> setups(node.gpus.size());
  for (std::size_t i = 0; i < setups.size(); ++i) {
    const ModelLimits* model = find_limits(node, node.gpus[i], check);
    if (model != nullptr) setups[i] = model->figures.at(check).setup;
  }
  const StageResult answer = session.run(MeasureRequest{check, node.gpus, setups}, timeout);
  rethrow_mistake(answer);
  if (answer.details.contains("measurements"))
    return answer.detail<std::vector<Measurement>>("measurements");
  std::vector<Measurement> measurements;
  measurements.reserve(node.gpus.size());
  // The worker is gone, and cannot tell which GPU is to blame.
  for (std::size_t i = 0; i < node.gpus.size(); ++i) {
    measurements.push_back({.gpu = i, .problem = answer.findings.at(0)});
  }
  return measurements;
}

std::string conclude(std::span<const StageResult> results) {
  const auto count = [&](Status status) {
    return std::ranges::count(results, status, &Result::status);
  };
  return fmt::format("{} passed, {} failed, {} skipped\n", count(Status::pass), count(Status::fail),
                     count(Status::skipped));
}

/// Returns what to say.
std::string record(const Baseline& baseline, const std::string& path, Status& status) {
  if (const auto flaw = baseline.flaw()) {
    if (status == Status::pass) status = Status::skipped;
    return fmt::format("No baseline was written to '{}', since {}\n", path, *flaw);
  }
  write_file_atomically(path, print_limits(baseline.models()));
  return fmt::format("The baseline is in '{}'\n", path);
}

}  // namespace

HealthRun run_health(const HealthOptions& options,
                     const std::function<void(std::string_view)>& say) {
  check_options(options);
  const std::set<Check> checks = chosen_checks(options.checks);
  Node node{.is_virtual = is_virtual_machine()};
  if (!options.limits.empty())
    node.limits = parse_limits(read_file(options.limits), options.limits);

  constexpr double kSecondsToList = 300;
  Session session({.device = "", .target = "sm_90"});
  const StageResult survey =
      session.run(SurveyRequest{options.device, options.targets}, kSecondsToList);
  rethrow_mistake(survey);
  if (survey.status == Status::skipped) throw UnavailableError(survey.findings.at(0).message);
  if (!survey.passed()) throw ExecutionError("listing the GPUs: " + survey.findings.at(0).message);
  node.gpus = survey.detail<std::vector<Gpu>>("gpus");
  if (!options.limits.empty()) require_a_match(node, options.limits);
  node.limits.insert(node.limits.end(), built_in_limits().begin(), built_in_limits().end());
  for (const std::string& reason : survey.notes) say(fmt::format("No GPU: {}\n", reason));
  say(introduce(node, checks));

  HealthRun run;
  Baseline baseline;
  for (const Check check : checks) {
    for (const Measurement& measurement : measure(session, node, check, options.timeout_seconds)) {
      say(to_string(run.results.emplace_back(judge(node, check, measurement))));
      baseline.add(node, check, measurement);
    }
  }
  say(conclude(run.results));
  run.status = overall_status(run.results, !options.checks.empty());
  if (!options.record.empty()) say(record(baseline, options.record, run.status));
  run.report = report_json(survey.details.at("device"), run.results);
  for (const Gpu& gpu : node.gpus) {
    run.report["gpus"].push_back({{"id", gpu.id},
                                  {"gpu", gpu.ordinal},
                                  {"name", gpu.name},
                                  {"model", gpu.model},
                                  {"target", gpu.target},
                                  {"sm_count", gpu.sm_count},
                                  {"peak_gb_per_s", gpu.memory_peak}});
  }
  return run;
}

}  // namespace health

HealthReport check_health(const HealthOptions& options) {
  HealthReport report;
  health::HealthRun run;
  try {
    run = health::run_health(options, [&](std::string_view text) { report.text += text; });
  } catch (const UnavailableError& error) {
    report.text += fmt::format("{}\n", error.what());
  }
  report.status = run.status;
  for (const StageResult& result : run.results) {
    HealthResult& line = report.results.emplace_back();
    static_cast<Result&>(line) = static_cast<const Result&>(result);
    line.id = result.detail<std::string>("id");
    line.gpu = result.detail<int>("gpu");
    if (const auto peer = find_number(result.details, "peer")) line.peer = static_cast<int>(*peer);
    line.model = result.detail<std::string>("model");
    line.gb_per_s = find_number(result.details, "gb_per_s").value_or(0);
    line.limit_gb_per_s = find_number(result.details, "limit_gb_per_s").value_or(0);
    line.limit_source = text_or_empty(result.details, "limit_source");
  }
  return report;
}

}  // namespace kw

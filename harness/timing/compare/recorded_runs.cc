#include "harness/timing/compare/recorded_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "harness/results/report.h"
#include "harness/timing/bench/axis.h"
#include "kernwright/error.h"
#include "support/files.h"
#include "support/json_nesting.h"

namespace kw {
namespace {

Json read_state(const Json& result) {
  if (!result.contains("state")) return {};
  Point point;
  for (const Json& axis : result.value("axes", Json::array())) {
    const Json& value = axis.at("value");
    const AxisKind kind = value.is_string()           ? AxisKind::string
                          : value.is_number_integer() ? AxisKind::integer
                                                      : AxisKind::real;
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    point.push_back(
        {axis.at("name"), kind, make_axis(axis.at("name"), kind, {&text, 1}).values[0]});
  }
  Json state{{"state", result.at("state").get<std::string>()}};
  if (!point.empty()) state["axes"] = point_json(point).at("axes");
  return state;
}

/// A result with only a median does not say how far to trust it, so it has no degrees of freedom.
std::optional<Estimate> read_time(const Json& result, const std::string& metric) {
  if (result.value("ran_on", "") != "gpu" || !result.contains(metric + "_us")) return std::nullopt;
  Estimate time{result.at(metric + "_us").get<double>()};
  if (result.contains(metric + "_times")) {
    const Json& times = result.at(metric + "_times");
    time = {times.at("typical"), times.at("standard_error"), times.at("degrees_of_freedom")};
  }
  if (time.value < 0 || time.standard_error < 0) throw InputError("a time is negative");
  time.value = std::max(time.value, kUnresolvedUs);
  return time;
}

void read_report(const Json& report, ComparedTime metric, std::vector<RecordedRun>& runs) {
  if (report.contains("benchmarks")) throw InputError("it is in NVBench's form");
  if (report.at("schema").get<double>() > kReportSchema) {
    throw InputError(fmt::format("it has schema {}, and this version reads up to {}",
                                 report.at("schema").dump(), kReportSchema));
  }
  const std::string device = report.value("device", Json::object()).value("name", "");
  for (const Json& result : report.at("results")) {
    if (result.at("stage") != "bench") continue;
    RecordedRun run{.file = result.value("file", ""),
                    .kernel = result.at("kernel"),
                    .state = read_state(result),
                    .device = device,
                    .timer = result.value("timer", "cupti"),
                    .status = parse_status(result.at("status").get<std::string>()),
                    .us = read_time(result, metric == ComparedTime::span ? "span" : "kernel"),
                    .clock_mhz = result.value("sm_clock_mhz", 0.0)};
    if (const Json findings = result.value("findings", Json::array()); !findings.empty()) {
      run.finding = findings.at(0).get<Finding>();
    }
    runs.push_back(std::move(run));
  }
}

}  // namespace

std::vector<std::string> result_files_at(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_directory(path, error)) return {path};
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path());
  }
  if (error) throw InputError(fmt::format("cannot read '{}': {}", path, error.message()));
  std::ranges::sort(files);
  return files;
}

std::vector<RecordedRun> read_recorded_runs(const std::string& path, ComparedTime metric) {
  std::vector<RecordedRun> runs;
  for (const std::string& file : result_files_at(path)) {
    const std::string text = read_file(file);
    const auto refusal = [&](std::string_view why) {
      if (why.starts_with("[json.")) why.remove_prefix(why.find(' ') + 1);
      return InputError(fmt::format("cannot read '{}' as results of bench --json: {}", file, why));
    };
    try {
      check_json_nesting(text);
      read_report(Json::parse(text), metric, runs);
    } catch (const Json::exception& error) {
      throw refusal(error.what());
    } catch (const InputError& error) {
      throw refusal(error.what());
    }
  }
  if (runs.empty()) throw InputError(fmt::format("'{}' holds no results of bench", path));
  return runs;
}

}  // namespace kw

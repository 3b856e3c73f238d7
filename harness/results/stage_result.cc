#include "harness/results/stage_result.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/check.h"

namespace kw {
namespace {

void append_indented(std::string& text, std::string_view lines) {
  while (lines.ends_with('\n')) lines.remove_suffix(1);
  text += "     ";
  for (const char c : lines) {
    text += c;
    if (c == '\n') text += "       ";
  }
  text += '\n';
}

std::string describe(const Result& result, std::string_view summary, const Outcome& outcome) {
  std::string text = fmt::format("{} {}", outcome.heading, result.kernel);
  if (!summary.empty()) text = fmt::format("{:<28}  {}", text, summary);
  text += '\n';
  for (const Finding& finding : result.findings) {
    append_indented(text, finding.kind + ": " + finding.message);
  }
  for (const std::string& note : result.notes) append_indented(text, note);
  return text;
}

}  // namespace

std::string_view to_string(Status status) {
  switch (status) {
    case Status::pass:
      return "pass";
    case Status::fail:
      return "fail";
    case Status::inconclusive:
      return "inconclusive";
    case Status::skipped:
      return "skipped";
  }
  internal_error("unknown status");
}

std::string_view to_string(RanOn ran_on) {
  switch (ran_on) {
    case RanOn::none:
      return "none";
    case RanOn::gpu:
      return "gpu";
    case RanOn::emulator:
      return "emulator";
  }
  internal_error("unknown place to run");
}

void StageResult::fail(std::string kind, std::string message) {
  status = Status::fail;
  findings.push_back({std::move(kind), std::move(message)});
}

void StageResult::skip(std::string kind, std::string message) {
  status = Status::skipped;
  ran_on = RanOn::none;
  findings.push_back({std::move(kind), std::move(message)});
}

const Finding* StageResult::finding(std::string_view kind) const {
  const auto found = std::ranges::find(findings, kind, &Finding::kind);
  return found == findings.end() ? nullptr : &*found;
}

const Outcome* StageResult::outcome() const {
  return &outcome_of(*this, text_or_empty(details, "verified"));
}

StageResult begin_result(std::string kernel, std::string stage, RanOn ran_on) {
  StageResult result;
  result.kernel = std::move(kernel);
  result.stage = std::move(stage);
  result.status = Status::pass;
  result.ran_on = ran_on;
  return result;
}

RanOn ran_on(const DeviceInfo& device) {
  return device.kind == DeviceKind::emulator ? RanOn::emulator : RanOn::gpu;
}

std::string to_string(const Result& result) { return describe(result, "", outcome_of(result, "")); }

std::string to_string(const StageResult& result) {
  return describe(result, result.summary, *result.outcome());
}

int exit_code(std::span<const StageResult> results) {
  const auto found = [&](std::string_view kind) {
    return std::ranges::any_of(results,
                               [&](const auto& result) { return result.finding(kind) != nullptr; });
  };
  if (found("internal_error")) return 4;
  if (found("bad_input")) return 2;
  if (std::ranges::count(results, Status::fail, &Result::status) > 0) return 1;
  return std::ranges::all_of(results, &Result::passed) ? 0 : 3;
}

}  // namespace kw

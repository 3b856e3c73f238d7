#include "emulator/watch/reruns.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "emulator/state/fault.h"

namespace kw::emulator {
namespace {

constexpr int kMostFocusedRuns = 8;

void file_as(std::vector<Finding>& list, std::vector<Finding> findings, std::string_view remark) {
  for (Finding& finding : findings) list.emplace_back(std::move(finding)).message += remark;
}

constexpr std::string_view kDropped = ";\nthe value did not reach an output";

}  // namespace

std::vector<Finding> take_kind(std::vector<Finding>& findings, std::string_view kind) {
  std::vector<Finding> taken;
  for (Finding& finding : std::exchange(findings, {}))
    (finding.kind == kind ? taken : findings).push_back(std::move(finding));
  return taken;
}

std::array<std::uint8_t, 3> other_garbage(Undefined source) {
  return {source == Undefined::locals ? std::uint8_t{0xff} : kLocalGarbage, 0xfa, 0x00};
}

void Rerun::apply(RunMode& mode) const {
  if (!replaces) return;
  const std::uint64_t pattern = garbage * std::uint64_t{0x0101'0101'0101'0101};
  switch (*replaces) {
    case Undefined::racing_reads:
      return mode.checker->replace_racing_reads(garbage);
    case Undefined::memory:
    case Undefined::shared_memory:
      mode.shared_garbage = pattern;
      return;
    case Undefined::lanes:
      mode.lane_garbage = pattern;
      return;
    case Undefined::locals:
      mode.local_garbage = garbage;
      return;
  }
}

bool Reruns::are_needed(Evidence& evidence, const PageSet& noted) {
  return !noted.empty() || !evidence.log.of(Severity::if_used).empty() ||
         !evidence.log.of(Severity::if_local_used).empty();
}

void Reruns::settle(const RunEnd& first, FirstRun state) {
  first_ = first;
  FindingLog& log = evidence_.log;
  std::vector<Finding>& failures = log.of(Severity::failure);
  if (state == FirstRun::passed) focus();
  std::vector<Finding> open = std::exchange(log.of(Severity::if_used), {});
  std::vector<Finding> locals = std::exchange(log.of(Severity::if_local_used), {});
  if (std::vector<Finding> races = take_kind(open, kRace); !races.empty()) {
    const bool is_harmless = state == FirstRun::passed && failures.empty() &&
                             !evidence_.incomplete && !matters(Undefined::racing_reads);
    file_as(is_harmless ? log.of(Severity::warning) : failures, std::move(races),
            is_harmless ? kDropped : "");
  }
  // A read that races may come before the write that it was meant to follow.
  if (std::ranges::count(failures, kRace, &Finding::kind) == 0) {
    const bool may_repeat = state != FirstRun::cannot_be_repeated;
    settle_values(take_kind(open, kUninitializedRead), Undefined::memory, may_repeat);
    settle_values(take_kind(open, kInvalidShuffle), Undefined::lanes, may_repeat);
    settle_values(std::move(locals), Undefined::locals, may_repeat);
  }
  // These came of our own garbage.
  log.of(Severity::if_used).clear();
  log.of(Severity::if_local_used).clear();
}

void Reruns::focus() {
  PageSet noted = first_.noted;
  PageSet pages;
  for (int runs = 0; !noted.empty() && evidence_.log.of(Severity::failure).empty(); ++runs) {
    if (runs == kMostFocusedRuns || noted == pages) {
      evidence_.incomplete = true;
      return;
    }
    pages = noted;
    noted = run_again({.focus = &pages}).noted;
  }
}

bool Reruns::matters(Undefined source) {
  const PageSet no_pages;
  const bool raced = source == Undefined::racing_reads;
  return std::ranges::any_of(other_garbage(source), [&](std::uint8_t byte) {
    const RunEnd end = run_again({raced ? &no_pages : nullptr, source, byte});
    if (!raced) return end.results != first_.results;
    return end.writes != first_.writes || end.trace != first_.trace ||
           !evidence_.racing_reads.all_replaced();
  });
}

/// Idle lanes and unset registers are everyday things, so only memory is worth a warning.
void Reruns::settle_values(std::vector<Finding> findings, Undefined source, bool may_repeat) {
  if (findings.empty()) return;
  std::vector<Finding>& warnings = evidence_.log.of(Severity::warning);
  if (may_repeat && !matters(source)) {
    if (source == Undefined::memory) file_as(warnings, std::move(findings), kDropped);
    return;
  }
  // A run that ends differently by itself shows nothing about the garbage.
  if (!may_repeat || run_again({}).results != first_.results) {
    if (source == Undefined::memory) file_as(warnings, std::move(findings), "");
  } else if (!excuses(source)) {
    file_as(evidence_.log.of(Severity::failure), std::move(findings),
            ";\nthe result depends on such a value");
  }
}

Finding partly_checked(std::string_view subject) {
  return {std::string(kPartlyChecked),
          fmt::format("{} goes back to so much memory, or so many threads share it, that a race "
                      "may be missed; check a smaller size too",
                      subject)};
}

}  // namespace kw::emulator

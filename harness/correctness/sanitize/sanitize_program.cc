#include "harness/correctness/sanitize/sanitize_program.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "emulator/emulator.h"
#include "emulator/hosting/library_folder.h"
#include "emulator/hosting/run_folder.h"
#include "harness/correctness/sanitize/child_process.h"
#include "harness/correctness/sanitize/observations.h"
#include "harness/results/excerpts.h"
#include "harness/results/report.h"
#include "harness/worker/worker_process.h"
#include "runtime/foreign/compiler_folder.h"
#include "support/files.h"

namespace kw {
namespace {

std::vector<Target> sanitize_targets(const std::vector<std::string>& names) {
  std::vector<Target> targets;
  for (const std::string& name : names) {
    if (targets.emplace_back(find_target(name)).dialect != targets[0].dialect)
      throw InputError("--target names GPUs of two vendors, and a program can use only one's");
  }
  return targets;
}

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string in_full(const Observation& observation) {
  constexpr std::size_t kMostTests = 3;
  std::string text = observation.message;
  std::vector<std::string> tests(observation.tests.begin(), observation.tests.end());
  if (tests.size() > kMostTests + 1) {
    tests.resize(kMostTests);
    tests.push_back(fmt::format("and {} more", observation.tests.size() - kMostTests));
  }
  if (observation.count > 1 || !tests.empty())
    text += "\nseen " + counted(observation.count, "time", "times");
  if (!tests.empty()) text += fmt::format(", in {}", fmt::join(tests, ", "));
  return text;
}

void add_excerpts(const std::vector<Observation>& observations, StageResult& result) {
  std::set<std::string> paths;
  for (const Observation& observation : observations)
    paths.insert(observation.files.begin(), observation.files.end());
  std::vector<SourceFile> files;
  for (const std::string& path : paths) {
    std::error_code error;
    if (std::filesystem::is_regular_file(path, error)) files.push_back({path, read_file(path)});
  }
  if (JsonList excerpts = named_excerpts(result, files); !excerpts.empty())
    result.details["excerpts"] = std::move(excerpts);
}

}  // namespace

SanitizeRun sanitize_program(const SanitizeRequest& request) {
  const std::vector<Target> targets = sanitize_targets(request.targets);
  Suppressions suppressions(request.suppressions);
  std::string auditors = hosting::library_path("libkernwright_auditor.so");
  if (const char* others = std::getenv("LD_AUDIT");
      others != nullptr && !std::strstr(others, auditors.c_str()))
    auditors += fmt::format(":{}", others);
  const CompilerFolder folder;
  const std::string journal = folder.write(hosting::kJournalFile, "");
  const std::string tally =
      folder.write(hosting::kTallyFile, std::string(sizeof(hosting::Tally), '\0'));
  const int status =
      run_child(request.command,
                {{"LD_AUDIT", auditors},
                 {hosting::kFolderVariable, absolute_path(folder.path("")) + "/"},
                 {hosting::kTargetsVariable, fmt::format("{}", fmt::join(request.targets, ","))}});

  hosting::Tally done;
  read_file(tally).copy(reinterpret_cast<char*>(&done), sizeof done);
  std::vector<Observation> observations = read_journal(journal);
  Suppressions of_libraries = Suppressions::of_libraries();
  for (Observation& one : observations) {
    if (!of_libraries.silence(one)) continue;
    one.severity = "warning";
    one.message += "\nthis is a known fault of the library, which its callers cannot mend";
  }
  bool may_hide = false;
  const std::size_t suppressed = std::erase_if(observations, [&](const Observation& one) {
    if (!suppressions.silence(one)) return false;
    may_hide |= one.severity == "failure" && one.message.find(", thread [") != std::string::npos;
    return true;
  });
  if (may_hide) {
    observations.push_back({"warning", "partly_checked",
                            "a launch is not checked in full once it has a finding, so one that is "
                            "suppressed may hide others"});
  }
  StageResult result = begin_result(std::filesystem::path(request.command[0]).filename(),
                                    "sanitize", RanOn::emulator);
  std::vector<const Observation*> listed;
  bool was_ended = false;
  for (const Observation& observation : observations) {
    if (observation.severity == "warning") {
      result.notes.push_back(
          fmt::format("warning: {}: {}", observation.kind, in_full(observation)));
      continue;
    }
    listed.push_back(&observation);
    result.findings.push_back({observation.kind, in_full(observation)});
    was_ended |= observation.severity == "end";
    if (observation.severity == "failure") result.status = Status::fail;
  }
  if (was_ended && result.passed()) result.status = Status::inconclusive;
  if (!was_ended && status != 0)
    result.fail("program_failed", "the program " + describe_end(status));
  if (done.launches == 0 && result.passed()) {
    result.details["verified"] = false;
    result.notes.emplace_back("not checked: the program launched no kernel");
  }
  for (const std::string& line : suppressions.unused())
    result.details["unused_suppressions"].push_back(line);
  result.summary = counted(done.launches, "launch", "launches") + " on the emulator";
  if (suppressed != 0) result.summary += fmt::format(", {} suppressed", suppressed);
  result.add_first(
      {{"command", request.command},
       {"exit_status", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)},
       {"launches", done.launches},
       {"suppressed", suppressed}});
  add_excerpts(observations, result);

  const Target& target = targets.empty()
                             ? find_target(done.calls_hip != 0 ? hosting::kDefaultHipTarget
                                                               : hosting::kDefaultCudaTarget)
                             : targets[0];
  Json report = report_json(device_json(open_emulator(target)->info()), {&result, 1});
  for (std::size_t index = 0; index < listed.size(); ++index) {
    report["results"][0]["findings"][index].update(
        {{"count", listed[index]->count}, {"tests", listed[index]->tests}});
  }
  return {std::move(result), std::move(report)};
}

}  // namespace kw

#include "stages.h"

#include <filesystem>
#include <utility>

#include "flags.h"
#include "support/command_line.h"
#include "support/settings.h"

namespace kw::gtest {
namespace {

bool is_unavailable(const Result& result) { return result.status == Status::skipped; }

/// Empty for source that is in no file, which the tool cannot be given.
std::string repeat_with_tool(const Result& result, const Subject& subject, const Kernel& kernel,
                             const std::string& command) {
  if (subject.path.empty() && is_foreign(kernel)) return "";
  const bool runs =
      result.stage == "verify" || result.stage == "bench" || result.stage == "profile";
  const Place place = place_of(subject);

  const std::string device = result.ran_on == RanOn::emulator ? "emulator" : place.device;
  std::string line = "repeat with: kernwright " + command + " ";
  line += subject.path.empty() ? "/dev/stdin"
                               : shell_quoted(subject.path) + shell_flag("kernel", kernel.name()) +
                                     shell_flag("set", assignments_text(subject.params));
  if (runs && device != "gpu" && device != "auto") line += shell_flag("device", device);
  line += shell_flag("target", runs ? place.target : target_options(subject).target);
  line += shell_flag("schedule", subject.codegen.schedule);
  line += shell_flag("db", subject.codegen.database);
  if (subject.codegen.math == MathMode::fast) line += " --math=fast";
  if (runs) line += shell_flag("seed", std::to_string(current_flags().seed));
  return line + (subject.path.empty() ? " <<'END'\n" + to_string(kernel) + "END\n" : "\n");
}

int gravity(Status status) {
  if (status == Status::pass) return 0;
  return status == Status::skipped ? 1 : 2;
}

}  // namespace

Place place_of(const Subject& subject) {
  const Flags flags = current_flags();
  return {subject.place.device.empty() ? flags.device : subject.place.device,
          subject.place.target.empty() ? flags.target : subject.place.target};
}

TargetOptions target_options(const Subject& subject) {
  TargetOptions options{.codegen = subject.codegen};
  if (const Place place = place_of(subject); !place.target.empty()) options.target = place.target;
  return options;
}

Result on_device(const Subject& subject, const std::function<Result(const Place&)>& run) {
  const Place place = place_of(subject);
  if (place.device != "gpu") return run(place);
  Result on_cuda = run({"cuda", place.target});
  if (!is_unavailable(on_cuda)) return on_cuda;
  Result on_hip = run({"hip", place.target});
  if (is_unavailable(on_hip)) {
    on_hip.findings.insert(on_hip.findings.begin(), on_cuda.findings.begin(),
                           on_cuda.findings.end());
  }
  return on_hip;
}

Verdict verdict_of(const Result& result, const Subject& subject, const Kernel& kernel,
                   const std::string& command) {
  if (result.passed()) return {};
  if (!is_unavailable(result)) {
    return {Status::fail, to_string(result) + repeat_with_tool(result, subject, kernel, command)};
  }
  // Without the kernel's name, so that a summary can count the tests that have one reason.
  std::string reasons;
  for (const Finding& finding : result.findings) {
    reasons.append(reasons.empty() ? "" : "; ").append(finding.message);
  }
  return {Status::skipped, result.stage + " cannot run: " + reasons + '\n'};
}

void combine(Verdict& total, const Verdict& later) {
  if (gravity(later.status) > gravity(total.status)) {
    total = {later.status == Status::skipped ? Status::skipped : Status::fail, later.message};
  } else if (gravity(later.status) == gravity(total.status) &&
             total.message.find(later.message) == std::string::npos) {
    total.message += later.message;
  }
}

Check for_each_kernel(std::string description,
                      std::function<Verdict(const Subject&, const Kernel&)> judge) {
  return {std::move(description), [judge = std::move(judge)](const Subject& subject) {
            Verdict total;
            for (const Kernel& kernel : kernels_of(subject)) combine(total, judge(subject, kernel));
            return total;
          }};
}

std::vector<Kernel> kernels_of(const Subject& subject) {
  std::vector<Kernel> kernels;
  for (const FileEntry& entry : subject.entries) {
    if (!entry.kernel) throw InputError("'" + entry.name + "' expects an error, so it has no code");
    kernels.push_back(*entry.kernel);
  }
  return kernels;
}

std::string found_path(const std::string& path, const char* caller) {
  namespace fs = std::filesystem;
  const fs::path beside = fs::path(caller).parent_path() / path;
  std::error_code error;
  return path.empty() || fs::exists(path, error) || !fs::exists(beside, error) ? path
                                                                               : beside.string();
}

std::string shell_flag(const std::string& flag, const std::string& value) {
  return value.empty() ? "" : " --" + flag + "=" + shell_quoted(value);
}

}  // namespace kw::gtest

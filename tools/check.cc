#include <fmt/core.h>

#include <algorithm>

#include "harness/correctness/check_lines/check_file.h"
#include "harness/kernels/source_files.h"
#include "harness/results/report.h"
#include "support/text.h"
#include "tools/claims.h"
#include "tools/flags.h"
#include "tools/output.h"

namespace kw::cli {
namespace {

Exit check_files(Files files) {
  if (files.empty()) throw InputError("name a .kw file, or see --help");
  TargetOptions options{.codegen = {math_flag(), FLAGS_schedule, FLAGS_db}};
  if (!FLAGS_target.empty()) options.target = FLAGS_target;
  const Target& target = find_target(options.target);
  const std::vector<std::string> globs = split_list(FLAGS_kernel);
  std::vector<std::string> unmatched = globs;

  std::vector<StageResult> results;
  for (const std::string& path : files) {
    const CheckFile file(path, params_flag());
    for (const FileEntry& entry : file.entries()) {
      const auto matches = [&](const std::string& glob) { return matches_glob(glob, entry.name); };
      if (!entry.has_checks || (!globs.empty() && std::ranges::none_of(globs, matches))) continue;
      std::erase_if(unmatched, matches);
      if (entry.kernel) claim_sources(entry.kernel->graph(), file_claims());
      StageResult& result = results.emplace_back(file.check(entry.name, options));
      result.add_first({{"file", path}});
      say(to_string(result));
    }
  }
  if (!unmatched.empty()) {
    throw InputError(
        fmt::format("no kernel with a CHECK line or an expected error matches '{}'", unmatched[0]));
  }
  if (results.empty()) throw InputError("there is no CHECK line and no expected error to check");
  write_json(report_json(target_json(target), results));
  return exit_status(results);
}

}  // namespace

Command check_command() {
  return {
      .name = "check",
      .arguments = "FILE... [FLAGS]",
      .summary = "check the CHECK lines and expected errors in the files' comments",
      .description =
          R"(Matches each kernel's source against the CHECK lines in or beside it, as LLVM's FileCheck does.
An EMIT line picks another stage, target, schedule or params for the CHECK lines below it. It runs
no kernel.

  # EMIT: --stage schedule --target gfx942
  # CHECK: 1 launch
  y = sum(x, axis=2)  # expected-error {{axis 2}}

  kernwright check examples/consumer/kernels/rows.kw)",
      .flags = {"kernel", "set", "target", "schedule", "math", "db", "json"},
      .run = check_files};
}

}  // namespace kw::cli

#include "harness/correctness/sanitize/sanitize_program.h"
#include "harness/results/destinations.h"
#include "harness/results/page/junit.h"
#include "harness/results/page/page.h"
#include "support/text.h"
#include "tools/claims.h"
#include "tools/flags.h"
#include "tools/output.h"

DECLARE_string(html);
DECLARE_string(junit);
DEFINE_string(suppressions, "", "a file with a line of KIND:PATTERN for each finding to silence");

namespace kw::cli {
namespace {

Exit sanitize(Files command) {
  if (command.empty()) throw InputError("name a program after --, or see --help");
  file_claims().read(FLAGS_suppressions);

  const SanitizeRun run = sanitize_program({.command = {command.begin(), command.end()},
                                            .targets = split_list(FLAGS_target),
                                            .suppressions = FLAGS_suppressions});
  // Stdout is the program's, and may be read by another.
  write_stream(stderr, to_string(run.result));
  write_json(run.report);
  const std::vector<page::Entry> results = page::entries_of(run.report, command[0]);
  if (!FLAGS_html.empty()) write_report(FLAGS_html, page::to_html(page::pointers_to(results)));
  if (!FLAGS_junit.empty()) write_report(FLAGS_junit, page::to_junit(page::pointers_to(results)));
  return exit_status({&run.result, 1});
}

}  // namespace

Command sanitize_command() {
  return {
      .name = "sanitize",
      .arguments = "[FLAGS] -- PROGRAM [ARGUMENT...]",
      .summary = "run a whole CUDA or HIP program on the emulator, and find its races",
      .description =
          R"(Runs the program as it is, with no GPU and no specification, and checks every launch, copy and
free. Its output passes through, and the findings follow on stderr. Link it with -cudart shared.
With -lineinfo and -g, findings name its source lines. The exit status is 1 for a finding or if the
program fails, and 3 if it needs something that the emulator lacks.

  kernwright sanitize -- build/my_tests --gtest_filter='Softmax.*'
  kernwright sanitize --target a100,a100 --suppressions known.txt --junit races.xml -- ./my_tests)",
      .flags = {"target", "suppressions", "json", "junit", "html"},
      .run = sanitize,
      .flag_help = {{"target", "a model for each GPU; by default one sm_90, or for HIP one gfx942"},
                    {"junit", "likewise, JUnit XML"},
                    {"html", "likewise, a page"}}};
}

}  // namespace kw::cli

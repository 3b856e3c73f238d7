#include <fmt/core.h>

#include "harness/results/destinations.h"
#include "harness/results/page/junit.h"
#include "harness/results/page/page.h"
#include "harness/results/page/tally.h"
#include "tools/command.h"
#include "tools/flags.h"

DEFINE_string(html, "", "write the page to this path, or to stdout for -");
DEFINE_string(junit, "", "likewise, JUnit XML");

namespace kw::cli {
namespace {

Exit report(Files files) {
  if (files.empty()) throw InputError("name the files that --json has written, or see --help");
  if (FLAGS_html.empty() && FLAGS_junit.empty()) {
    throw InputError("report needs --html PATH, --junit PATH or both");
  }

  const std::vector<page::Entry> results = page::read_entries(files);
  const page::Entries entries = page::pointers_to(results);
  if (!FLAGS_html.empty()) write_report(FLAGS_html, page::to_html(entries));
  if (!FLAGS_junit.empty()) write_report(FLAGS_junit, page::to_junit(entries));
  write_stream(FLAGS_html == "-" || FLAGS_junit == "-" ? stderr : stdout,
               fmt::format("Reported {} file(s): {}\n", files.size(), page::tally_text(entries)));
  return Exit::passed;
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .arguments = "FILE... --html PATH --junit PATH",
      .summary = "turn result files into one HTML page, or JUnit XML",
      .description =
          R"(Reads what any command has written with --json. The page needs no other file and no network. It
shows failures first, beside their source lines, and then each stage's tables and charts. The exit
status is 0 once the report is written, whatever the verdicts in it.

  kernwright verify examples/reduce.kw --json verify.json
  kernwright report verify.json bench.json --html report.html --junit report.xml)",
      .flags = {"html", "junit"},
      .run = report};
}

}  // namespace kw::cli

#include "harness/results/page/junit.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/results/page/markup.h"
#include "harness/results/page/tally.h"
#include "support/text.h"

namespace kw::page {
namespace {

/// The element that a case holds; none for a pass.
std::string_view element_of(const Entry* entry) {
  if (entry->passed()) return "";
  const bool is_error = std::ranges::any_of(entry->findings, [](const Finding& finding) {
    return is_one_of(finding.kind, {"internal_error", "bad_input"});
  });
  if (is_error) return "error";
  return entry->status == Status::fail ? "failure" : "skipped";
}

Markup counts(const Entries& entries) {
  const auto count = [&](std::string_view outcome) {
    return std::ranges::count(entries, outcome, element_of);
  };
  return markup(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", entries.size(),
                count("failure"), count("error"), count("skipped"));
}

Markup outcome_element(const Entry& entry) {
  const std::string_view element = element_of(&entry);
  if (element.empty()) return {};
  const Finding first = entry.findings.empty()
                            ? Finding{std::string(to_string(entry.status)), "no reason is given"}
                            : entry.findings[0];
  std::string body;
  for (const Finding& finding : entry.findings) {
    body += fmt::format("{}: {}\n", finding.kind, finding.message);
  }
  const std::string message =
      fmt::format("{}{}: {}", entry.status == Status::inconclusive ? "inconclusive: " : "",
                  first.kind, first_line(first.message));
  return markup("      <{} message=\"{}\"{}>{}{}</{}>\n", element, message,
                element == "skipped" ? Markup() : markup(R"( type="{}")", first.kind), body,
                entry.text("diff"), element);
}

/// CI servers keep one of the cases that share a class and a name, which could hide a failure.
std::string distinct_name(const Entry& entry, const std::string& group,
                          std::set<std::string>& taken) {
  const auto take = [&](const std::string& name) { return taken.insert(group + name).second; };
  if (take(entry.title())) return entry.title();
  std::string name = fmt::format("{} ({})", entry.title(), entry.path);
  return take(name) ? name : fmt::format("{} #{}", name, entry.index + 1);
}

Markup test_case(const Entry& entry, std::set<std::string>& taken) {
  const std::string file = entry.text("file");
  const std::string group = file.empty() ? entry.stage : fmt::format("{}.{}", entry.stage, file);
  std::string output = fmt::format("{}, {}; device: {}\n", outcome_of(entry).counted,
                                   place_text(entry.ran_on), entry.device);
  for (const std::string& note : entry.notes) output.append(note) += '\n';
  return markup(
      "    <testcase classname=\"{}\" name=\"{}\">\n{}"
      "      <system-out>{}</system-out>\n    </testcase>\n",
      group, distinct_name(entry, group + '\n', taken), outcome_element(entry), output);
}

Markup test_suite(const Entries& entries, std::set<std::string>& taken) {
  const Entry& first = *entries[0];
  Markup cases;
  for (const Entry* entry : entries) cases += test_case(*entry, taken);
  return markup(R"(  <testsuite name="{}" {}>
    <properties>
      <property name="results" value="{}"/>
    </properties>
{}  </testsuite>
)",
                first.stage, counts(entries), first.path, cases);
}

}  // namespace

std::string to_junit(const Entries& entries) {
  const auto suite_of = [](const Entry& entry) { return entry.path + '\n' + entry.stage; };
  std::set<std::string> taken;
  Markup suites;
  for (const Entries& suite : grouped(entries, suite_of)) suites += test_suite(suite, taken);
  return markup(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="kernwright" {}>
{}</testsuites>
)",
                counts(entries), suites)
      .code();
}

}  // namespace kw::page

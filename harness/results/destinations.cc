#include "harness/results/destinations.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "harness/results/json.h"
#include "kernwright/error.h"
#include "support/files.h"
#include "support/text.h"
#include "support/text_lines.h"

namespace kw {

namespace {

/// The whole file is parsed, since a formatter may have put the keys in another order.
bool has_json_keys(const std::string& path, std::string_view head,
                   std::initializer_list<const char*> keys) {
  if (!trimmed(head).starts_with('{')) return false;
  const auto keep = [](int depth, Json::parse_event_t, const Json&) { return depth <= 1; };
  const Json json = Json::parse(read_file(path), keep, /*allow_exceptions=*/false);
  return std::ranges::all_of(keys, [&](const char* key) { return json.contains(key); });
}

bool is_results(const std::string& path, std::string_view head) {
  // `profile --list` and `--passes` have no results.
  return has_json_keys(path, head, {"schema", "results"}) ||
         has_json_keys(path, head, {"schema", "metrics"}) ||
         has_json_keys(path, head, {"schema", "passes"});
}

bool is_markdown_table(const std::string& path, std::string_view head) {
  if (first_line(head).find("| kernel ") == head.npos) return false;
  const std::string text = clean_text(read_file(path));
  return std::ranges::all_of(
      lines_of(text), [](std::string_view line) { return line.empty() || line.starts_with('|'); });
}

}  // namespace

const FileKind kResultsFile{"a file of Kernwright's results", is_results};
const FileKind kMarkdownFile{"a Markdown table of results", is_markdown_table};
const FileKind kCsvFile{
    "a CSV table of results", [](const std::string&, std::string_view head) {
      return (head.starts_with("file,kernel,") || head.starts_with("kernel,")) &&
             first_line(head).find(",ran_on,status") != head.npos;
    }};
const FileKind kNvbenchFile{"a file of NVBench's",
                            [](const std::string& path, std::string_view head) {
                              return has_json_keys(path, head, {"meta", "devices", "benchmarks"});
                            }};
const FileKind kTraceFile{"a trace", [](const std::string& path, std::string_view head) {
                            return has_json_keys(path, head, {"traceEvents"});
                          }};
const FileKind kPageFile{"a page of Kernwright's", [](const std::string&, std::string_view head) {
                           return head.starts_with("<!DOCTYPE html>") &&
                                  head.find(" · Kernwright</title>") != head.npos;
                         }};
const FileKind kJunitFile{"JUnit XML", [](const std::string&, std::string_view head) {
                            return head.starts_with("<?xml") &&
                                   head.find("<testsuite") != head.npos;
                          }};

void write_stream(std::FILE* stream, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size() || std::fflush(stream) != 0) {
    throw InputError(fmt::format("cannot write the output: {}", std::strerror(errno)));
  }
}

void write_report(const std::string& path, std::string_view text) {
  if (path == "-") return write_stream(stdout, text);
  if (!path.empty()) write_file_atomically(path, text);
}

}  // namespace kw

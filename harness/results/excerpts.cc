#include "harness/results/excerpts.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <set>

#include "support/text_lines.h"

namespace kw {
namespace {

constexpr int kContextLines = 4;
constexpr std::size_t kMostNamedLines = 40;
constexpr std::size_t kLongestWholeFile = 60;
constexpr std::size_t kLongestLine = 400;

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// 0 if the text does not start with a number.
int take_number(std::string_view& text) {
  int number = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  return number;
}

std::string file_name(const SourceFile& file) { return file.path.substr(file.path.rfind('/') + 1); }

Json excerpt(const std::string& file, std::span<const std::string_view> lines, int first,
             int last) {
  std::string text;
  for (const std::string_view line : lines.subspan(first - 1, last - first + 1)) {
    text.append(line.substr(0, kLongestLine)) += line.size() > kLongestLine ? " ...\n" : "\n";
  }
  return {{"file", file}, {"first_line", first}, {"text", std::move(text)}};
}

void add_excerpts(std::span<const Finding> findings, const std::string& spelling,
                  const SourceFile& file, JsonList& excerpts) {
  const std::string text = clean_text(file.text);
  const std::vector<std::string_view> lines = lines_of(text);
  const int count = static_cast<int>(lines.size());
  std::set<int> named;
  for (const Finding& finding : findings) {
    for (const int line : named_lines(finding.message, spelling)) {
      if (line <= count && named.size() < kMostNamedLines) named.insert(line);
    }
  }
  for (auto next = named.begin(); next != named.end();) {
    const int first = *next;
    int last = first;
    while (next != named.end() && *next - last <= 2 * kContextLines + 3) last = *next++;
    excerpts.push_back(excerpt(spelling, lines, std::max(first - kContextLines, 1),
                               std::min(last + kContextLines, count)));
  }
}

}  // namespace

std::vector<int> named_lines(std::string_view message, std::string_view file) {
  std::vector<int> lines;
  if (file.empty()) return lines;
  for (std::size_t at = 0; (at = message.find(file, at)) != message.npos; at += file.size()) {
    // Otherwise it is only the end of another file's path.
    if (at > 0 && std::isspace(static_cast<unsigned char>(message[at - 1])) == 0) continue;
    std::string_view rest = message.substr(at + file.size());
    if (!take_prefix(rest, ":") && !take_prefix(rest, "(")) continue;
    do {
      if (const int line = take_number(rest); line > 0) lines.push_back(line);
    } while (take_prefix(rest, ", called from line "));
  }
  return lines;
}

std::vector<Finding> findings_and_warnings(const Result& result) {
  std::vector<Finding> all = result.findings;
  for (std::string_view note : result.notes) {
    if (take_prefix(note, "warning: ")) all.push_back({"warning", std::string(note)});
  }
  return all;
}

JsonList named_excerpts(const Result& result, std::span<const SourceFile> files) {
  const std::vector<Finding> findings = findings_and_warnings(result);
  JsonList excerpts;
  for (const SourceFile& file : files) {
    add_excerpts(findings, file.path, file, excerpts);
    const std::string name = file_name(file);
    if (name != file.path && std::ranges::count(files, name, file_name) == 1) {
      add_excerpts(findings, name, file, excerpts);
    }
  }
  return excerpts;
}

JsonList whole_excerpt(const SourceFile& file) {
  const std::string text = clean_text(file.text);
  const std::vector<std::string_view> lines = lines_of(text);
  if (lines.empty() || lines.size() > kLongestWholeFile) return {};
  return {excerpt(file_name(file), lines, 1, static_cast<int>(lines.size()))};
}

}  // namespace kw

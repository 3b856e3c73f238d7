#include "harness/correctness/check_lines/comments.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <ranges>

#include "support/text_lines.h"

namespace kw {
namespace {

constexpr int kNoUnit = -1;

/// The whole match and then each group; nothing if there is no match.
std::vector<std::string> groups_of(const llvm::Regex& pattern, std::string_view text) {
  llvm::SmallVector<llvm::StringRef> groups;
  if (!pattern.match(text, &groups)) return {};
  return {groups.begin(), groups.end()};
}

struct Line {
  /// Without what is in strings.
  std::string code;
  std::string_view comment;
  SourceLocation comment_location;
  int unit = kNoUnit;

  bool has_code() const { return code.find_first_not_of(" \t") != std::string::npos; }
};

Line split_line(std::string_view text, SourceLocation location) {
  Line line{.comment_location = std::move(location)};
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '#' && !in_string) {
      line.comment = text.substr(i + 1);
      line.comment_location.column =
          1 + std::ranges::count_if(text.substr(0, i), starts_code_point);
      break;
    }
    if (in_string && text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      in_string = !in_string;
    } else if (!in_string) {
      line.code += text[i];
    }
  }
  return line;
}

/// Gives each line from a `kernel` or `implement` to its closing brace to that kernel's unit.
std::vector<Unit> find_kernels(std::vector<Line>& lines) {
  const llvm::Regex start("^[ \t]*(kernel|implement)[ \t]+([A-Za-z_][A-Za-z0-9_]*)");
  std::vector<Unit> units;
  int open = kNoUnit;
  for (Line& line : lines) {
    const int number = line.comment_location.line;
    if (const std::vector<std::string> words = groups_of(start, line.code); !words.empty()) {
      const auto earlier = std::ranges::find(units, words[2], &Unit::name);
      const bool is_known = earlier != units.end();
      open = is_known && words[1] == "implement" ? earlier - units.begin() : std::ssize(units);
      if (open == std::ssize(units)) {
        units.push_back({is_known ? fmt::format("{}_line_{}", words[2], number) : words[2]});
      }
    }
    line.unit = open;
    if (open != kNoUnit) units[open].lines.push_back(number);
    if (line.code.find('}') != std::string::npos) open = kNoUnit;
  }
  return units;
}

/// The kernel that the comment is in or directly below; else the next one; else the last.
int owner_of(const std::vector<Line>& lines, std::size_t index) {
  const auto is_remark = [](const Line& line) {
    return line.unit == kNoUnit && !line.has_code() && !line.comment.empty();
  };
  for (const Line& line : std::views::reverse(std::views::take(lines, index + 1))) {
    if (is_remark(line)) continue;
    if (line.unit == kNoUnit) break;
    const auto below = std::find_if_not(lines.begin() + index, lines.end(), is_remark);
    if (below == lines.end() || below->unit == kNoUnit || below->unit == line.unit)
      return line.unit;
    fail_at(lines[index].comment_location,
            "this touches two kernels; put an empty line between it and the one it is not for");
  }
  const auto in_unit = [](const Line& line) { return line.unit != kNoUnit; };
  const auto next = std::find_if(lines.begin() + index, lines.end(), in_unit);
  if (next != lines.end()) return next->unit;
  const auto last = std::find_if(lines.rbegin(), lines.rend(), in_unit);
  if (last == lines.rend()) fail_at(lines[index].comment_location, "there is no kernel to check");
  return last->unit;
}

void read_checks(const std::vector<Line>& lines, std::vector<Unit>& units) {
  const llvm::Regex emit("^[ \t]*EMIT:([^#]*)");
  const llvm::Regex check(
      "^[ \t]*CHECK(-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-[0-9]+))?([{]LITERAL[}])?:");
  // FileCheck would pass over these in silence.
  const llvm::Regex near_miss(
      "^[# \t]*((CHECK|EMIT)([-_][-_A-Za-z0-9{}]*|[^ \t]*[ \t]*:|[ \t]|$))");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto& [code, comment, location, unit] = lines[i];
    if (const std::vector<std::string> flags = groups_of(emit, comment); !flags.empty()) {
      units[owner_of(lines, i)].blocks.push_back({location, flags[1]});
    } else if (check.match(comment)) {
      std::vector<CheckBlock>& blocks = units[owner_of(lines, i)].blocks;
      if (blocks.empty()) blocks.push_back({location});
      blocks.back().checks.push_back(location);
    } else if (const std::vector<std::string> word = groups_of(near_miss, comment); !word.empty()) {
      fail_at(location,
              fmt::format("'{}' is not a directive; after one '#' there are EMIT:, CHECK: "
                          "and CHECK-NEXT:, -SAME:, -NOT:, -DAG:, -LABEL:, -EMPTY:, "
                          "-COUNT-n:",
                          word[1]));
    }
  }
}

void place_error(const ExpectedError& error, std::vector<Line>& lines, std::vector<Unit>& units) {
  for (Unit& unit : units) {
    for (CheckBlock& block : unit.blocks) {
      if (block.location.line == error.line && !block.flags.empty()) {
        return block.errors.push_back(error);
      }
    }
  }
  if (error.line < 1 || error.line > std::ssize(lines) || !lines[error.line - 1].has_code()) {
    fail_at(error.comment,
            fmt::format("line {} has no code; @+1 expects the error on the next line", error.line));
  }
  int& unit = lines[error.line - 1].unit;
  if (unit == kNoUnit) {
    unit = static_cast<int>(units.size());
    units.push_back({fmt::format("line_{}", error.line), {error.line}});
  }
  units[unit].errors.push_back(error);
}

void read_expected_errors(std::vector<Line>& lines, std::vector<Unit>& units) {
  const llvm::Regex start("(^|#)[ \t]*(expected[-_]error|expect[^ \t]*[ \t]*[{][{])");
  const llvm::Regex whole("expected-error[ \t]*(@([-+][0-9]{1,6}))?[ \t]*[{][{](.+)[}][}]");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const SourceLocation& location = lines[i].comment_location;
    if (!start.match(lines[i].comment)) continue;
    const std::vector<std::string> parts = groups_of(whole, lines[i].comment);
    if (parts.empty()) fail_at(location, "write this as: expected-error {{part of the message}}");
    const int offset = parts[2].empty() ? 0 : std::stoi(parts[2]);
    place_error({location, location.line + offset, parts[3]}, lines, units);
  }
}

void check_unit(const Unit& unit) {
  if (!unit.errors.empty() && !unit.blocks.empty()) {
    fail_at(unit.blocks[0].location, "a kernel that expects an error has no code to check");
  }
  const auto only_one = [](const std::vector<ExpectedError>& errors) {
    if (errors.size() < 2) return;
    fail_at(errors[1].comment, "only the first error is reported; give this one its own kernel");
  };
  only_one(unit.errors);
  for (const CheckBlock& block : unit.blocks) {
    only_one(block.errors);
    if (block.checks.empty() == block.errors.empty()) {
      fail_at(block.location, "an EMIT line needs either CHECK lines or an expected error");
    }
  }
}

}  // namespace

std::vector<Unit> read_units(const std::shared_ptr<const SourceFile>& file) {
  std::vector<Line> lines;
  for (const std::string_view text : lines_of(file->text)) {
    lines.push_back(split_line(text, {file, static_cast<int>(lines.size()) + 1, 1}));
  }
  std::vector<Unit> units = find_kernels(lines);
  read_checks(lines, units);
  read_expected_errors(lines, units);
  for (const Unit& unit : units) check_unit(unit);
  return units;
}

}  // namespace kw

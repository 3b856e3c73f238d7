#include "harness/correctness/golden/change.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "codegen/schedule/schedule.h"
#include "harness/correctness/golden/code_change.h"
#include "ir/rules.h"
#include "support/check.h"
#include "support/settings.h"
#include "support/text_lines.h"

namespace kw::golden {
namespace {

using Lines = std::vector<std::string_view>;

/// Included files come first, as they do for a compiler.
std::string all_code(const Golden& golden) {
  const std::vector<SourceFile> files = source_files(golden);
  std::string code;
  for (const SourceFile& file : std::views::reverse(files)) code += file.text;
  return code;
}

Language language_of(const Golden& golden) {
  return source_files(golden)[0].path.ends_with(".ptx") ? Language::assembly : Language::cpp;
}

/// Generated source has each launch's schedule in a comment: "// key=value,key=value". It leaves
/// out the knobs that are at their defaults.
std::vector<Settings> schedules_of(const Golden& golden) {
  std::vector<Settings> schedules;
  if (is_foreign(golden)) return schedules;
  for (const std::string_view line : lines_of(golden.text)) {
    if (!line.starts_with("// ") || line.rfind(' ') != 2 || line.find('=') == line.npos) continue;
    try {
      schedules.push_back(merged(every_knob({}), parse_settings(line.substr(3))));
    } catch (const InputError&) {
      continue;
    }
  }
  return schedules;
}

/// Such as "grid=[4] block=[32]".
Lines launch_shapes(const Lines& header) {
  Lines shapes;
  for (const std::string_view line : header) {
    if (line.starts_with("launch ")) shapes.push_back(line.substr(line.rfind(") ") + 2));
  }
  return shapes;
}

void compare_schedules(const Golden& before, const Golden& after, Change& change) {
  std::set<std::string> keys;
  const auto note = [&](std::string_view key, std::string line) {
    keys.emplace(key);
    change.evidence[ChangeKind::schedule].push_back(std::move(line));
  };
  const Lines old_shapes = launch_shapes(header_lines(before.text));
  const Lines new_shapes = launch_shapes(header_lines(after.text));
  if (old_shapes.size() != new_shapes.size()) {
    note("launches", fmt::format("launches: {} -> {}", old_shapes.size(), new_shapes.size()));
  }
  std::vector<Settings> old_knobs = schedules_of(before);
  std::vector<Settings> new_knobs = schedules_of(after);
  for (std::size_t i = 0; i < std::min(old_shapes.size(), new_shapes.size()); ++i) {
    const std::string launch = fmt::format("launch {}:", i + 1);
    if (i < std::min(old_knobs.size(), new_knobs.size())) {
      for (const auto& [key, unused] : merged(old_knobs[i], new_knobs[i])) {
        const auto was = old_knobs[i].find(key);
        const auto is = new_knobs[i].find(key);
        // A knob that only another release has must not account for other changes.
        if (was == old_knobs[i].end() || is == new_knobs[i].end()) {
          change.evidence[ChangeKind::names].push_back(
              fmt::format("the knob {} is {}", key, is == new_knobs[i].end() ? "gone" : "new"));
        } else if (was->second != is->second) {
          note(key, fmt::format("{} {} {} -> {}", launch, key, was->second, is->second));
        }
      }
    }
    if (old_shapes[i] != new_shapes[i]) {
      note("shape", fmt::format("{} {} -> {}", launch, old_shapes[i], new_shapes[i]));
    }
  }
  for (const std::string& key : keys) change.signature += key + '\n';
}

/// The name that a line such as "input x: f32[4]" declares, or nothing.
std::string_view declared_buffer(std::string_view line) {
  const std::size_t start = line.find(' ') + 1;
  const std::size_t end = line.find(": ", start);
  return line.find(' ', start) - 1 == end ? line.substr(start, end - start) : "";
}

Renames buffer_renames(const Lines& before, const Lines& after, Change& change) {
  Renames renames;
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    const std::string_view was = declared_buffer(before[i]);
    const std::string_view is = declared_buffer(after[i]);
    if (was.empty() || is.empty() || was == is) continue;
    renames.emplace(was, is);
    change.evidence[ChangeKind::names].push_back(fmt::format("{} -> {}", was, is));
  }
  return renames;
}

/// A header line without a launch's shape. Words in quotes are the source's, and others buffers'.
std::string comparable(std::string_view line, const Renames& buffers, const Renames& globals) {
  if (line.starts_with("launch ")) line = line.substr(0, line.rfind(") ") + 1);
  std::size_t at = std::min(line.find(' '), line.size());
  std::string text(line.substr(0, at));
  for (bool in_quotes = false; at < line.size();) {
    const auto end = std::find_if_not(line.begin() + at, line.end(), is_name_part) - line.begin();
    const std::string_view word = line.substr(at, std::max<std::size_t>(end - at, 1));
    in_quotes = in_quotes != (word == "\"");
    const Renames& renames = in_quotes ? globals : buffers;
    const auto renamed = renames.find(word);
    text += renamed == renames.end() ? word : renamed->second;
    at += word.size();
  }
  return text;
}

void compare_headers(const Lines& before, const Lines& after, const Renames& globals,
                     Change& change) {
  const Renames buffers = buffer_renames(before, after, change);
  for (std::size_t i = 0; i < std::max(before.size(), after.size()); ++i) {
    if (i < std::min(before.size(), after.size()) &&
        comparable(before[i], buffers, globals) == comparable(after[i], {}, {})) {
      continue;
    }
    for (const auto& [mark, lines, others] :
         {std::tuple('-', &before, &after), std::tuple('+', &after, &before)}) {
      if (i >= lines->size()) continue;
      const std::string_view line = (*lines)[i];
      // It has only been pushed along by another.
      if (before.size() != after.size() && std::ranges::count(*others, line) != 0) continue;
      const std::string_view word = line.substr(0, line.find(' '));
      const bool computes = word == "define" || word == "assume" || word == "include";
      change.evidence[computes ? ChangeKind::arithmetic : ChangeKind::memory].push_back(
          fmt::format("{} {}", mark, line));
      change.signature += fmt::format("{}{}\n", mark, computes ? line : word);
    }
  }
}

int barriers_gained(const Change& change) {
  const auto lines = change.evidence.find(ChangeKind::barriers);
  if (lines == change.evidence.end()) return 0;
  int gained = 0;
  for (const std::string& line : lines->second) gained += line.starts_with('+') ? 1 : -1;
  return gained;
}

}  // namespace

std::string_view to_string(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::barriers:
      return "barriers";
    case ChangeKind::memory:
      return "memory";
    case ChangeKind::arithmetic:
      return "arithmetic";
    case ChangeKind::schedule:
      return "schedule";
    case ChangeKind::names:
      return "names";
  }
  internal_error("unknown kind of change");
}

Change classify(const Golden& before, const Golden& after) {
  Change change;
  compare_schedules(before, after, change);
  const bool rescheduled = change.evidence.contains(ChangeKind::schedule) && !is_foreign(after);
  const std::string schedule_signature = change.signature;

  const std::string old_code = all_code(before);
  const std::string new_code = all_code(after);
  const Renames globals = compare_code(make_outline(old_code, language_of(before)),
                                       make_outline(new_code, language_of(after)), change);
  compare_headers(header_lines(before.text), header_lines(after.text), globals, change);

  if (change.evidence.empty()) change.evidence[ChangeKind::names] = {"comments or spacing"};
  if (const auto renames = change.evidence.find(ChangeKind::names);
      renames != change.evidence.end()) {
    const std::set<std::string> distinct(renames->second.begin(), renames->second.end());
    renames->second.assign(distinct.begin(), distinct.end());
  }
  change.kind = rescheduled ? ChangeKind::schedule : change.evidence.begin()->first;
  if (rescheduled) change.signature = schedule_signature + std::to_string(barriers_gained(change));
  return change;
}

}  // namespace kw::golden

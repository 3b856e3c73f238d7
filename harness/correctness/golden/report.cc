#include "harness/correctness/golden/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "support/text_lines.h"

namespace kw::golden {
namespace {

using Results = std::span<const StageResult>;

struct Category {
  /// The kind of a result's first finding, or its action.
  std::string_view key;
  std::string_view title;
  std::string_view in_tally;
};

/// In the order of the report.
constexpr Category kCategories[] = {
    {"refused", "REFUSED", "refused"},
    {"barriers", "BARRIERS changed", "changed barriers"},
    {"memory", "MEMORY ACCESSES changed", "changed memory accesses"},
    {"arithmetic", "ARITHMETIC changed", "changed arithmetic"},
    {"schedule", "SCHEDULE changed", "changed schedule"},
    {"bad_input", "NOT CHECKED", "not checked"},
    {"damaged", "DAMAGED", "damaged"},
    {"missing", "MISSING", "missing"},
    {"orphaned", "ORPHANED", "orphaned"},
    {"names", "Only names or comments changed", "changed only names or comments"},
    {"removed", "", "removed"},
    {"written", "", "written"},
    {"", "", "matched"}};

const Category* category_of(const StageResult& result) {
  const std::string key =
      result.findings.empty() ? text_or_empty(result.details, "action") : result.findings[0].kind;
  return std::ranges::find(kCategories, key, &Category::key);
}

std::string group_of(const StageResult& result) {
  return std::string(category_of(result)->key) + text_or_empty(result.details, "group");
}

std::string label(const StageResult& result) {
  return fmt::format("{} ({})", result.kernel, result.detail<std::string>("target"));
}

std::string indented(std::string_view text, std::size_t spaces, std::size_t most_lines) {
  const std::vector<std::string_view> lines = lines_of(text);
  const std::string indent(spaces, ' ');
  std::string shown;
  for (std::size_t i = 0; i < std::min(lines.size(), most_lines); ++i) {
    shown += fmt::format("{}{}\n", indent, lines[i]);
  }
  if (lines.size() <= most_lines) return shown;
  return shown + fmt::format("{}... and {} more\n", indent, lines.size() - most_lines);
}

/// Each rename once, the rarest first.
std::string rename_lines(Results group) {
  std::map<std::string_view, int> counts;
  for (const StageResult& result : group) {
    for (const std::string_view line : lines_of(result.findings[0].message)) ++counts[line];
  }
  std::vector<std::pair<std::string_view, int>> renames(counts.begin(), counts.end());
  std::ranges::sort(renames, {}, [](const auto& one) { return std::pair(one.second, one.first); });
  std::string lines;
  for (const auto& [rename, count] : renames) lines += fmt::format("{}, in {}\n", rename, count);
  return lines;
}

std::string change_section(Results group, bool is_only_change) {
  constexpr std::size_t kListed = 10;
  constexpr std::size_t kDiffLines = 60;
  constexpr std::size_t kDiffLinesAlone = 1000;
  const StageResult& example = group[0];
  const Finding& main = example.findings[0];
  std::string text =
      indented(main.kind == "names" ? rename_lines(group) : main.message, 2, kListed);
  for (const Finding& other : std::span(example.findings).subspan(1)) {
    if (main.kind == "schedule" ? other.kind != "barriers" : other.kind == "names") continue;
    text += fmt::format("  and {}:\n{}", other.kind, indented(other.message, 2, kListed));
  }
  // Those whose resources have changed come first, as the list is cut short.
  std::string changed;
  std::string others;
  for (const StageResult& result : group) {
    std::string line = label(result);
    for (const std::string& note : result.notes) line += ": " + note;
    (line.find(" -> ") == std::string::npos ? others : changed) += line + '\n';
  }
  text += "  in:\n" + indented(changed + others, 4, kListed);
  return text + indented(example.detail<std::string>("diff"), 2,
                         is_only_change ? kDiffLinesAlone : kDiffLines);
}

std::string list_section(Results group) {
  std::string text;
  for (const StageResult& result : group) {
    const std::string& kind = result.findings[0].kind;
    std::string lines;
    for (const Finding& finding : result.findings) {
      lines += fmt::format("{}: {}\n",
                           lines.empty() ? result.detail<std::string>("golden") : finding.kind,
                           finding.message);
    }
    if (kind == "refused") {
      for (const std::string& note : result.notes) lines += note + '\n';
    }
    text += indented(lines, 2, std::string::npos);
  }
  return text;
}

std::string tally(Results results) {
  std::string text;
  for (const Category& category : kCategories) {
    const auto count = std::ranges::count(results, &category, category_of);
    if (count == 0) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, category.in_tally);
    const auto unverified = std::ranges::count_if(results, [](const StageResult& result) {
      return result.summary.starts_with("not verified");
    });
    if (category.key == "written" && unverified > 0) {
      text += fmt::format(" ({} not verified)", unverified);
    }
  }
  return fmt::format("Goldens: {}\n", text);
}

}  // namespace

void sort_by_gravity(std::vector<StageResult>& results) {
  std::map<std::string, int> sizes;
  for (const StageResult& result : results) ++sizes[group_of(result)];
  std::ranges::sort(results, {}, [&](const StageResult& result) {
    const std::string group = group_of(result);
    return std::tuple(category_of(result), sizes[group], group, label(result));
  });
}

std::string report_text(Results results, bool list_written) {
  const auto changes = std::ranges::count_if(
      results, [](const StageResult& result) { return result.details.contains("diff"); });
  std::string text;
  for (Results rest = results; !rest.empty();) {
    const std::string name = group_of(rest[0]);
    const Results group(rest.begin(), std::ranges::find_if(rest, [&](const StageResult& result) {
                          return group_of(result) != name;
                        }));
    rest = rest.subspan(group.size());
    const Category& category = *category_of(group[0]);
    if (category.key == "removed" || (category.key == "written" && list_written)) {
      for (const StageResult& result : group) text += action_line(result);
    }
    if (category.title.empty()) continue;
    const bool has_diff = group[0].details.contains("diff");
    text += fmt::format("{}: {} golden{}\n{}\n", category.title, group.size(),
                        group.size() == 1 ? "" : "s",
                        has_diff ? change_section(group, changes == 1) : list_section(group));
  }
  for (const StageResult& result : results) {
    if (result.passed() && !result.notes.empty()) {
      text += fmt::format("{}: {}\n", label(result), result.notes[0]);
    }
  }
  return text + tally(results);
}

std::string action_line(const StageResult& result) {
  const auto path = result.detail<std::string>("golden");
  if (category_of(result)->key == "removed") return fmt::format("removed {}\n", path);
  const std::string change = text_or_empty(result.details, "change");
  return fmt::format("wrote {} ({}): {}\n", path, change.empty() ? "new" : change, result.summary);
}

}  // namespace kw::golden

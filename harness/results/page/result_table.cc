#include "harness/results/page/result_table.h"

#include <algorithm>

#include "harness/results/page/widgets.h"

namespace kw::page {
namespace {

constexpr std::size_t kRowsInView = 40;
constexpr std::size_t kRowsWithKeys = 300;
constexpr std::size_t kMostRows = 10'000;

Markup remarks(const Entry& entry, bool with_keys) {
  Markup reason = reason_line(entry);
  if (!reason.empty()) return reason;
  const Markup notes = note_list(entry);
  return folded(notes.empty() ? "details" : "notes",
                markup("{}{}", notes, with_keys ? key_tree(entry.keys) : Markup()));
}

Markup rows(std::span<const Entry* const> entries, std::span<const Column> columns) {
  std::vector<GridColumn> filled;
  filled.reserve(columns.size());
  for (const Column& column : columns) {
    filled.push_back({column.title, column.style});
    for (const Entry* entry : entries) filled.back().cells.push_back(column.cell(*entry));
  }
  return grid(filled);
}

/// Failures, then what is inconclusive. Skips keep their place, as in a sweep.
Entries gravest_first(const Entries& entries) {
  Entries sorted = entries;
  std::ranges::sort(sorted, {}, [](const Entry* entry) {
    return std::tuple(entry->status != Status::fail, entry->status != Status::inconclusive,
                      entry->index);
  });
  return sorted;
}

}  // namespace

Column text_column(std::string title, std::string key) {
  return {std::move(title), "", [key = std::move(key)](const Entry& entry) -> Markup {
            return value_text(value_or_null(entry.keys, key));
          }};
}

Column number_column(std::string title, std::string key,
                     std::string (*format)(std::optional<double>)) {
  return {std::move(title), "num", [key = std::move(key), format](const Entry& entry) -> Markup {
            return format(entry.number(key));
          }};
}

Markup result_table(const Entries& entries, const std::vector<Column>& own, const Cards& cards) {
  std::vector<Column> columns{{"", "", verdict_badge}, {"name", "", [&](const Entry& entry) {
                                                          return cards.link(entry, name_of(entry));
                                                        }}};
  const auto add_if_it_varies = [&](std::string title, auto text) {
    if (grouped(entries, text).size() > 1) columns.push_back({std::move(title), "path", text});
  };
  if (grouped(entries, &Entry::title).size() < entries.size()) {
    add_if_it_varies("file", [](const Entry& entry) { return entry.text("file"); });
    add_if_it_varies("results", [](const Entry& entry) { return entry.run; });
  }
  columns.insert(columns.end(), own.begin(), own.end());
  columns.push_back({"ran", "", [](const Entry& entry) { return place_badge(entry.ran_on); }});
  columns.push_back({"", "wide", [&](const Entry& entry) {
                       return remarks(entry, entries.size() <= kRowsWithKeys);
                     }});

  const Entries sorted = gravest_first(entries);
  if (sorted.size() <= kRowsInView) return rows(sorted, columns);
  const auto listed = std::span(sorted).first(std::min(sorted.size(), kMostRows));
  constexpr std::size_t kAboveFold = kRowsInView / 2;
  return markup("{}{}{}", rows(listed.first(kAboveFold), columns),
                folded(markup("{} more results", listed.size() - kAboveFold),
                       rows(listed.subspan(kAboveFold), columns)),
                left_out(sorted.size(), kMostRows, "results"));
}

}  // namespace kw::page

// The sections that are one table.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/results/page/numbers.h"
#include "harness/results/page/result_table.h"
#include "harness/results/page/sections.h"
#include "harness/results/page/widgets.h"
#include "support/text.h"

namespace kw::page {
namespace {

Markup families(const Entry& entry) {
  std::string names;
  for (const Json& family : list_or_empty(entry.keys, "families")) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", text_or_empty(family, "name"));
  }
  return entry.text("quick") == "true" ? markup("<b>quick check only:</b> {}", names) : names;
}

Markup worst_error(const Entry& entry) {
  const auto ratio = entry.number("worst_error_ratio");
  return ratio ? meter(*ratio, fmt::format("{:.2f}", *ratio), entry.status) : Markup();
}

Column drawn_column(std::string title, std::string_view style, std::string_view key) {
  return {std::move(title), style, [key](const Entry& entry) -> Markup {
            return text_or_empty(object_or_empty(entry.keys, "drawn"), key);
          }};
}

/// A line for each function that the kernel launches.
Column function_column(std::string title, std::string_view style, std::string_view key) {
  return {std::move(title), style, [key](const Entry& entry) {
            Markup lines;
            for (const Json& function : list_or_empty(entry.keys, "kernels")) {
              const bool spills = key == "spill_bytes" && find_number(function, key) > 0;
              lines += markup(R"(<div class="{}">{}</div>)", spills ? "alarm" : "",
                              text_or_empty(function, key));
            }
            return lines;
          }};
}

/// The interval of a change, over the band within which two times are the same.
Markup interval(const Entry& entry, double reach) {
  const auto low = entry.number("change_low");
  const auto high = entry.number("change_high");
  const auto change = entry.number("change");
  if (!low || !high || !change) return {};
  const auto x = [&](double share) { return 110 + 104 * std::clamp(share / reach, -1.0, 1.0); };
  const double threshold = std::abs(entry.number("threshold").value_or(0));
  const bool is_same = entry.text("verdict") == "same";
  return markup(R"(<svg class="interval {}" viewBox="0 0 220 18">)"
                R"(<rect class="band" x="{}" width="{}" height="18"/>)"
                R"(<path class="axis" d="M110 0v18"/><path class="curve" d="M{} 9H{}"/>)"
                R"(<circle cx="{}" cy="9" r="3"/></svg>)",
                is_same ? "skipped" : to_string(entry.status), x(-threshold),
                x(threshold) - x(-threshold), x(*low), x(*high), x(*change));
}

Markup interval_text(const Entry& entry) {
  if (!entry.number("change_low") || !entry.number("change_high")) return {};
  return markup("{} to {}", change_text(entry.number("change_low")),
                change_text(entry.number("change_high")));
}

Markup share_of_limit(const Entry& entry) {
  const auto measured = entry.number("gb_per_s");
  const auto limit = entry.number("limit_gb_per_s");
  if (!measured || !(limit > 0)) return {};
  return meter(*measured / *limit, percent_text(*measured / *limit), entry.status);
}

}  // namespace

Markup verify_section(const Entries& entries, const Cards& cards) {
  return result_table(
      entries, {{"worst error / bound", "", worst_error}, {"inputs", "words", families}}, cards);
}

Markup fuzz_section(const Entries& entries, const Cards& cards) {
  return result_table(entries,
                      {drawn_column("ops", "num", "ops"),
                       drawn_column("target", "", "model"),
                       drawn_column("math", "", "math"),
                       {"worst error / bound", "", worst_error}},
                      cards);
}

Markup compile_section(const Entries& entries, const Cards& cards) {
  return result_table(
      entries,
      {function_column("function", "", "name"), function_column("registers", "num", "registers"),
       function_column("shared B", "num", "shared_bytes"),
       function_column("stack B", "num", "stack_bytes"),
       function_column("spilled B", "num", "spill_bytes")},
      cards);
}

Markup golden_section(const Entries& entries, const Cards& cards) {
  return result_table(entries,
                      {text_column("change", "change"), text_column("action", "action"),
                       text_column("verified", "verified")},
                      cards);
}

Markup compare_section(const Entries& entries, const Cards& cards) {
  double reach = 0.02;
  for (const Entry* entry : entries) {
    for (const char* key : {"change_low", "change_high", "threshold"}) {
      reach = std::max(reach, std::abs(entry->number(key).value_or(0)));
    }
  }
  // One huge change must not shrink the others to dots.
  reach = std::min(reach, 0.25);
  return markup(
      R"(<p class="aside">Each change in time has its 95% interval. The band is the threshold.</p>{})",
      result_table(entries,
                   {text_column("verdict", "verdict"),
                    number_column("old µs", "old_us", number_text),
                    number_column("new µs", "new_us", number_text),
                    number_column("change", "change", change_text),
                    {"← faster, slower →", "centre",
                     [&](const Entry& entry) { return interval(entry, reach); }},
                    {"interval", "num", interval_text}},
                   cards));
}

Markup health_section(const Entries& entries, const Cards& cards) {
  return result_table(entries,
                      {text_column("model", "model"),
                       number_column("GB/s", "gb_per_s", number_text),
                       number_column("limit", "limit_gb_per_s", number_text),
                       {"of the limit", "", share_of_limit},
                       {"the limit is", "words",
                        [](const Entry& entry) -> Markup { return entry.text("limit_source"); }}},
                      cards);
}

Markup other_section(const Entries& entries, const Cards& cards) {
  constexpr std::size_t kMostColumns = 6;
  constexpr std::size_t kLongestCell = 60;
  // The table shows these anyway.
  std::set<std::string> settled{"file", "state", "target", "gpu", "peer", "repeat"};
  for (const Entry* entry : entries) {
    for (const auto& [key, value] : entry->keys.items()) {
      const std::string text = plain_text(value);
      if (text.size() > kLongestCell || text != first_line(text)) settled.insert(key);
    }
  }
  std::vector<Column> columns;
  for (const Entry* entry : entries) {
    for (const auto& [key, value] : entry->keys.items()) {
      if (columns.size() == kMostColumns || plain_text(value).empty()) continue;
      if (!settled.insert(key).second) continue;
      columns.push_back(text_column(key, key));
      if (entry->number(key)) columns.back().style = "num";
    }
  }
  return result_table(entries, columns, cards);
}

}  // namespace kw::page

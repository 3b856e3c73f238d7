#include <algorithm>

#include "harness/results/page/numbers.h"
#include "harness/results/page/result_table.h"
#include "harness/results/page/sections.h"
#include "harness/results/page/timeline.h"
#include "harness/results/page/widgets.h"

namespace kw::page {
namespace {

constexpr std::size_t kMostPanels = 200;
constexpr std::size_t kOpenPanels = 1;
constexpr std::size_t kMostRanges = 64;

Column diagnosis_column(std::string title, std::string_view key,
                        std::string (*format)(std::optional<double>)) {
  return {std::move(title), "num", [key, format](const Entry& entry) -> Markup {
            return format(find_number(object_or_empty(entry.keys, "diagnosis"), key));
          }};
}

std::string diagnosis_text(const Entry& entry, std::string_view key) {
  return text_or_empty(object_or_empty(entry.keys, "diagnosis"), key);
}

Markup likely_limit(const Entry& entry) {
  const std::string limit = diagnosis_text(entry, "limit");
  return limit.empty() ? Markup() : markup(R"(<span class="chip">{}</span>)", limit);
}

/// The metric's value in the range, and under it that of each hardware instance.
Markup counter_cell(const Json& range, const std::string& metric) {
  const Json& instances = object_or_empty(object_or_empty(range, "instances"), metric);
  return markup("{}{}", number_text(find_number(object_or_empty(range, "metrics"), metric)),
                folded(markup("instances ({})", instances.size()), key_tree(instances)));
}

Markup counter_table(const Entry& entry) {
  const JsonList& all = list_or_empty(entry.keys, "ranges");
  const auto ranges = std::span(all).first(std::min(all.size(), kMostRanges));
  const std::vector<std::string> metrics = metric_names(ranges);
  std::vector<GridColumn> columns{{"metric", "metric", {metrics.begin(), metrics.end()}}};
  for (const Json& range : ranges) {
    columns.push_back({text_or_empty(range, "name"), "num"});
    for (const std::string& metric : metrics) {
      columns.back().cells.push_back(counter_cell(range, metric));
    }
  }
  return grid(columns) += left_out(all.size(), kMostRanges, "ranges");
}

Markup panel(const Entry& entry, bool is_open) {
  const Markup body = counter_table(entry) += timelines(entry);
  const std::string summary = diagnosis_text(entry, "summary");
  if (body.empty() && summary.empty()) return {};
  const bool is_emulated = entry.text("emulated") == "true" || entry.ran_on == RanOn::emulator;
  return markup(R"(<details class="card panel"{}><summary><span class="title">{}</span>)"
                R"(<span class="answer">{}</span><span class="stage">{}</span></summary>)"
                R"(<div class="counters">{}</div></details>)"
                "\n",
                is_open ? " open" : "", name_of(entry), summary,
                is_emulated ? "emulated counts" : entry.device, body);
}

}  // namespace

Markup profile_section(const Entries& entries, const Cards& cards) {
  Markup section = result_table(entries,
                                {{"likely limit", "", likely_limit},
                                 diagnosis_column("needed", "needed_bytes", bytes_text),
                                 diagnosis_column("requested", "requested_bytes", bytes_text),
                                 diagnosis_column("DRAM", "dram_bytes", bytes_text),
                                 diagnosis_column("sector use", "sector_efficiency", percent_text),
                                 diagnosis_column("conflicts", "bank_conflicts", number_text),
                                 diagnosis_column("occupancy", "occupancy", percent_text),
                                 diagnosis_column("spills", "spill_bytes", bytes_text)},
                                cards);
  for (std::size_t i = 0; i < std::min(entries.size(), kMostPanels); ++i) {
    const Entry& entry = *entries[i];
    section += panel(entry, i < kOpenPanels || !list_or_empty(entry.keys, "samples").empty());
  }
  return section += left_out(entries.size(), kMostPanels, "profiles");
}

}  // namespace kw::page

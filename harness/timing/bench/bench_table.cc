#include "harness/timing/bench/bench_table.h"

#include <algorithm>

#include "emulator/counts.h"
#include "harness/results/report.h"
#include "support/text.h"

namespace kw {

Table result_table(std::span<const StageResult> results,
                   const std::vector<Table::Column>& figures) {
  const auto file = [](const StageResult& result) { return text_or_empty(result.details, "file"); };
  const bool one_file = std::ranges::all_of(
      results, [&](const auto& result) { return file(result) == file(results[0]); });
  Table table{.columns = {{"file", one_file ? "" : "file"}, {"kernel", "kernel"}}};
  for (const StageResult& result : results) {
    Json& row = table.rows.emplace_back(result_json(result));
    if (!result.findings.empty()) {
      row["reason"] = std::string(first_line(result.findings[0].message));
    }
    for (const auto& [name, count] : object_or_empty(result.details, "emulated_counts").items())
      row["emulated_" + name] = count;
    for (const Json& axis : list_or_empty(result.details, "axes")) {
      // The prefix keeps an axis called "bytes" apart from that figure.
      const std::string name = text_or_empty(axis, "name");
      row["axis_" + name] = axis.at("value");
      if (std::ranges::count(table.columns, "axis_" + name, &Table::Column::key) == 0) {
        table.columns.push_back({"axis_" + name, name});
      }
    }
  }
  table.columns.insert(table.columns.end(), figures.begin(), figures.end());
  table.columns.insert(table.columns.end(),
                       {{"ran_on"}, {"status", "status"}, {"reason", "reason"}});
  return table;
}

Table bench_table(std::span<const StageResult> results) {
  std::vector<Table::Column> figures{{"samples", "samples"},
                                     {"kernel_us", "kernel us", "{:.2f}"},
                                     {"noise", "noise", "{:.2f}%", 100},
                                     {"span_us", "span us", "{:.2f}"},
                                     {"batch_us", "batch us", "{:.2f}"},
                                     {"elements_per_s", "elements/s", "{:.3g}"},
                                     {"gb_per_s", "GB/s", "{:.1f}"},
                                     {"share_of_peak", "of peak", "{:.1f}%", 100},
                                     {"sm_clock_mhz", "MHz", "{:.0f}"},
                                     {"efficiency"},
                                     {"elements"},
                                     {"bytes_read"},
                                     {"bytes_written"},
                                     {"launches"},
                                     {"throttled_samples"},
                                     {"stopped_by"},
                                     {"timer"},
                                     {"verified", "verified"}};
  for (const CountName& count : kCountNames) {
    const std::string key = "emulated_" + std::string(count.name);
    std::string title = key;
    std::ranges::replace(title, '_', ' ');
    figures.push_back({key, title});
  }
  return result_table(results, figures);
}

}  // namespace kw

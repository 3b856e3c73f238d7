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
    Record& row = table.rows.emplace_back(result_record(result));
    if (!result.findings.empty()) {
      row.push_back({"reason", std::string(first_line(result.findings[0].message))});
    }
    if (find_field(result.details, "emulated_counts") != nullptr) {
      for (const Field& count : result.detail<Record>("emulated_counts")) {
        row.push_back({"emulated_" + count.key, count.value});
      }
    }
    if (find_field(result.details, "axes") == nullptr) continue;
    for (const Record& axis : result.detail<std::vector<Record>>("axes")) {
      // The prefix keeps an axis called "bytes" apart from that figure.
      const auto& name = field<std::string>(axis, "name");
      row.push_back({"axis_" + name, field_value(axis, "value")});
      if (std::ranges::count(table.columns, row.back().key, &Table::Column::key) == 0) {
        table.columns.push_back({row.back().key, name});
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

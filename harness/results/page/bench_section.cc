#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/results/page/chart.h"
#include "harness/results/page/numbers.h"
#include "harness/results/page/result_table.h"
#include "harness/results/page/sections.h"
#include "harness/results/page/sweeps.h"
#include "harness/results/page/widgets.h"

namespace kw::page {
namespace {

bool has_floor(const Entry& entry) {
  return entry.number("bytes") > 0 && entry.number("floor_us") > 0 && entry.number("kernel_us") > 0;
}

/// Of one run on one device: small kernels cannot reach the peak, so the floor is a curve.
Markup floor_chart(const Entries& timed, bool names_run) {
  constexpr std::size_t kMostDots = 5000;
  Series floor{"at the floor", Drawing::dashed_line, "plain"};
  Series kernels{"measured", Drawing::dots, series_colour(0)};
  double sum_of_logs = 0;
  for (const Entry* entry : timed) {
    const double bytes = *entry->number("bytes");
    const double us = *entry->number("kernel_us");
    sum_of_logs += std::log(*entry->number("floor_us") / us);
    if (kernels.points.size() == kMostDots) continue;
    floor.points.push_back({bytes, bytes / *entry->number("floor_us") / 1e3});
    kernels.points.push_back(
        {bytes, bytes / us / 1e3, fmt::format("{}: {} µs", entry->title(), number_text(us))});
  }
  std::ranges::sort(floor.points, {}, &Point::x);
  if (floor.points.front().x == floor.points.back().x) floor.drawing = Drawing::crosses;
  if (timed.size() > kMostDots) kernels.name = fmt::format("the first {} measured", kMostDots);
  return draw({.title = fmt::format("{:.2f} of the floor in the geometric mean · {}{}",
                                    std::exp(sum_of_logs / timed.size()), timed[0]->device,
                                    names_run ? " · " + timed[0]->run : ""),
               .x_title = "bytes moved",
               .y_title = "GB/s",
               .x_spacing = Spacing::powers_of_two,
               .series = {floor, kernels}});
}

Markup efficiency(const Entry& entry) {
  const auto share = entry.number("efficiency");
  return share ? meter(*share, fmt::format("{:.2f}", *share), entry.status) : Markup();
}

Column count_column(std::string title, std::string_view key) {
  return {std::move(title), "num", [key](const Entry& entry) -> Markup {
            return number_text(find_number(object_or_empty(entry.keys, "emulated_counts"), key));
          }};
}

Markup unverified(const Entry& entry) {
  const bool is_unverified = entry.passed() && entry.text("verified") == "false";
  return is_unverified ? markup(R"(<span class="alarm">not verified</span>)") : Markup();
}

}  // namespace

Markup bench_section(const Entries& entries, const Cards& cards) {
  const bool names_runs = grouped(entries, &Entry::run).size() > 1;
  Markup figures;
  for (const Entries& timed : grouped(only(entries, has_floor), [](const Entry& entry) {
         return entry.run + '\n' + entry.device;
       })) {
    if (timed.size() > 1) figures += floor_chart(timed, names_runs);
  }
  figures += sweep_figures(entries);
  const std::vector<Column> columns{
      number_column("bytes", "bytes", bytes_text),
      number_column("µs", "kernel_us", number_text),
      number_column("noise", "noise", percent_text),
      number_column("GB/s", "gb_per_s", number_text),
      {"floor / time", "", efficiency},
      count_column("sectors read", "global_sectors_read"),
      count_column("sectors written", "global_sectors_written"),
      count_column("barriers", "barriers"),
      {"traffic / needed", "num",
       [](const Entry& entry) -> Markup { return number_text(emulated_traffic_ratio(entry)); }},
      {"", "", unverified}};
  return markup(R"(<div class="figures">{}</div>{})", figures,
                result_table(entries, columns, cards));
}

}  // namespace kw::page

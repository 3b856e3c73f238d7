#include "harness/results/page/sweeps.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "harness/results/page/chart.h"
#include "harness/results/page/numbers.h"
#include "harness/results/page/widgets.h"

namespace kw::page {
namespace {

constexpr std::size_t kMostSweeps = 60;
constexpr std::size_t kMostMapRows = 64;
constexpr std::size_t kMostMapColumns = 32;

struct Measure {
  std::string_view title;
  bool more_is_better;
  std::optional<double> (*of)(const Entry&);
};

/// A sweep shows the first that any of its states has.
constexpr Measure kMeasures[] = {
    {"GB/s", true, [](const Entry& entry) { return entry.number("gb_per_s"); }},
    {"µs", false, [](const Entry& entry) { return entry.number("kernel_us"); }},
    {"emulated traffic / needed", false, emulated_traffic_ratio}};

const Json& axis_of(const Entry& entry, const std::string& name) {
  static const Json kNone;
  for (const Json& axis : list_or_empty(entry.keys, "axes")) {
    if (text_or_empty(axis, "name") == name) return axis;
  }
  return kNone;
}

/// One kernel's states: one axis runs across, and each combination of the others is a row.
class Sweep {
 public:
  Sweep(const Entries& states, const Measure& measure, std::string title)
      : measure_(measure), title_(std::move(title)) {
    std::pair<bool, std::size_t> best;
    for (const Json& axis : list_or_empty(states[0]->keys, "axes")) {
      const std::string name = text_or_empty(axis, "name");
      std::vector<Entries> columns = grouped(
          states, [&](const Entry& state) { return text_or_empty(axis_of(state, name), "value"); });
      if (columns.size() < 2) continue;
      varying_.push_back(name);
      const std::pair merit(find_number(axis, "value").has_value(), columns.size());
      if (merit <= best) continue;
      best = merit;
      across_ = name;
      columns_ = std::move(columns);
    }
    is_numeric_ = best.first;
    if (is_numeric_) {
      std::ranges::sort(columns_, {}, [&](const Entries& column) { return position(*column[0]); });
    }
    rows_ = grouped(states, [&](const Entry& state) { return row_name(state); });
  }

  Markup figures() const {
    if (columns_.empty()) return {};
    const bool has_curves = is_numeric_ && rows_.size() <= kSeriesColours;
    return markup("{}{}", has_curves ? curves() : Markup(),
                  !has_curves || rows_.size() > 1 ? heat_map() : Markup());
  }

 private:
  double position(const Entry& state) const {
    return find_number(axis_of(state, across_), "value").value_or(0);
  }

  std::string column_name(const Entry& state) const {
    return text_or_empty(axis_of(state, across_), "value");
  }

  std::string row_name(const Entry& state) const {
    std::string name;
    for (const std::string& axis : varying_) {
      if (axis == across_) continue;
      name += fmt::format("{}{}={}", name.empty() ? "" : " ", axis,
                          text_or_empty(axis_of(state, axis), "value"));
    }
    return name;
  }

  Markup curves() const {
    const double first = position(*columns_.front()[0]);
    const bool is_wide = text_or_empty(axis_of(*columns_[0][0], across_), "kind") == "pow2" ||
                         position(*columns_.back()[0]) >= 64 * first;
    Chart chart{title_, across_, std::string(measure_.title),
                is_wide ? Spacing::powers_of_two : Spacing::rounded};
    for (const Entries& row : rows_) {
      Series series{row_name(*row[0]), Drawing::line_with_dots, series_colour(chart.series.size())};
      for (const Entry* state : row) {
        const std::optional<double> value = measure_.of(*state);
        series.points.push_back({position(*state), value.value_or(NAN),
                                 fmt::format("{}: {}", state->variant(), number_text(value))});
      }
      std::ranges::sort(series.points, {}, &Point::x);
      chart.series.push_back(std::move(series));
    }
    return draw(chart);
  }

  /// The shade goes with the square of the merit, which sets the good states further apart.
  Markup cell(const Entry* state, double best) const {
    if (state == nullptr) return markup("<td></td>");
    const std::optional<double> value = measure_.of(*state);
    if (!value) {
      return markup(R"(<td class="{}">{}</td>)", to_string(state->status),
                    to_string(state->status));
    }
    const double merit = measure_.more_is_better ? *value / best : best / *value;
    const double shade = merit > 0 ? std::min(merit, 1.0) : 0;
    return markup(R"(<td class="{}" style="--shade:{}%">{}</td>)", *value == best ? "best" : "",
                  100 * shade * shade, number_text(value));
  }

  double best_value() const {
    std::optional<double> best;
    for (const Entries& row : rows_) {
      for (const Entry* state : row) {
        const std::optional<double> value = measure_.of(*state);
        if (value && (!best || (*value > *best) == measure_.more_is_better)) best = value;
      }
    }
    return *best;
  }

  Markup heat_map() const {
    const auto columns = std::span(columns_).first(std::min(columns_.size(), kMostMapColumns));
    const double best = best_value();
    Markup body = markup("<tr><th>{}</th>", across_);
    for (const Entries& column : columns) body += markup("<th>{}</th>", column_name(*column[0]));
    for (const Entries& row : std::span(rows_).first(std::min(rows_.size(), kMostMapRows))) {
      std::map<std::string, const Entry*> states;
      for (const Entry* state : row) states[column_name(*state)] = state;
      body += markup("</tr>\n<tr><th>{}</th>", row_name(*row[0]));
      for (const Entries& column : columns) body += cell(states[column_name(*column[0])], best);
    }
    return markup(R"(<figure class="chart"><figcaption>{}</figcaption>)"
                  R"(<div class="scroll"><table class="heat">{}</tr></table></div>)"
                  R"(<div class="legend">{}; a stronger shade is better</div>{}{}</figure>)",
                  title_, body, measure_.title, left_out(rows_.size(), kMostMapRows, "rows"),
                  left_out(columns_.size(), kMostMapColumns, "columns"));
  }

  const Measure& measure_;
  std::string title_;
  std::vector<std::string> varying_;
  std::string across_;
  bool is_numeric_ = false;
  std::vector<Entries> columns_;
  std::vector<Entries> rows_;
};

}  // namespace

std::optional<double> emulated_traffic_ratio(const Entry& entry) {
  constexpr double kSectorBytes = 32;
  const Json& counts = object_or_empty(entry.keys, "emulated_counts");
  const auto read = find_number(counts, "global_sectors_read");
  const auto written = find_number(counts, "global_sectors_written");
  if (!read || !written || !(entry.number("bytes") > 0)) return std::nullopt;
  return kSectorBytes * (*read + *written) / *entry.number("bytes");
}

Markup sweep_figures(const Entries& entries) {
  const std::vector<Entries> sweeps = grouped(
      only(entries, [](const Entry& entry) { return !list_or_empty(entry.keys, "axes").empty(); }),
      [](const Entry& entry) {
        return fmt::format("{}\n{}\n{}\n{}", entry.run, entry.device, entry.text("file"),
                           entry.kernel);
      });
  const bool names_runs = grouped(entries, &Entry::run).size() > 1;
  Markup figures;
  for (const Entries& states : std::span(sweeps).first(std::min(sweeps.size(), kMostSweeps))) {
    const Entry& first = *states[0];
    const Measure* measure = std::ranges::find_if(kMeasures, [&](const Measure& one) {
      return std::ranges::any_of(states, [&](auto* state) { return one.of(*state).has_value(); });
    });
    if (measure == std::end(kMeasures)) continue;
    const std::string title =
        fmt::format("{} · {}{}", first.kernel, first.device, names_runs ? " · " + first.run : "");
    figures += Sweep(states, *measure, title).figures();
  }
  return figures += left_out(sweeps.size(), kMostSweeps, "sweeps");
}

}  // namespace kw::page

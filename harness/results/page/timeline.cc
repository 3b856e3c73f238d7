#include "harness/results/page/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/results/page/chart.h"
#include "harness/results/page/numbers.h"
#include "harness/results/page/widgets.h"

namespace kw::page {
namespace {

/// About one for each pixel.
constexpr std::size_t kSlices = 1000;
constexpr std::size_t kMostKernels = 300;
constexpr std::size_t kMostMetrics = 32;

struct Stretch {
  double start = 0;
  double end = 0;
};

Stretch stretch_of(const Json& record) {
  const double start = find_number(record, "start_us").value_or(0);
  return {start, std::max(start, find_number(record, "end_us").value_or(start))};
}

Stretch whole_stretch(const Entry& entry) {
  Stretch whole{INFINITY, -INFINITY};
  for (const char* key : {"samples", "kernels"}) {
    for (const Json& record : list_or_empty(entry.keys, key)) {
      const auto [start, end] = stretch_of(record);
      whole = {std::min(whole.start, start), std::max(whole.end, end)};
    }
  }
  return whole;
}

/// The largest sample in each slice of the time, so that no spike is lost. NaN where there is none.
std::vector<double> slices(std::span<const Json> samples, const std::string& metric,
                           Stretch whole) {
  const auto position = [&](double us) {
    const double share = (us - whole.start) / (whole.end - whole.start);
    return share > 0 ? std::min(share, 1.0) * kSlices : 0;
  };
  std::vector<double> values(kSlices, NAN);
  for (const Json& sample : samples) {
    const auto value = find_number(object_or_empty(sample, "metrics"), metric);
    if (!value) continue;
    const auto [start, end] = stretch_of(sample);
    const auto first = std::min<std::size_t>(std::lround(position(start)), kSlices - 1);
    const auto past = std::max<std::size_t>(std::lround(position(end)), first + 1);
    for (std::size_t i = first; i < past; ++i) values[i] = std::fmax(values[i], *value);
  }
  return values;
}

/// Steps that come down to zero at each gap, where samples were lost.
std::vector<Point> outline(const std::vector<double>& values, double duration) {
  std::vector<Point> points{{0, NAN}, {duration, NAN}};
  double level = NAN;
  for (std::size_t i = 0; i <= values.size(); ++i) {
    const double next = i < values.size() ? values[i] : NAN;
    if (next == level || (std::isnan(next) && std::isnan(level))) continue;
    const double x = duration * i / values.size();
    points.push_back({x, std::isnan(level) ? 0 : level});
    points.push_back({x, std::isnan(next) ? 0 : next});
    if (std::isnan(next)) points.push_back({x, NAN});
    level = next;
  }
  return points;
}

std::vector<Band> kernel_bands(std::span<const Json> kernels, Stretch whole) {
  std::vector<Band> bands;
  for (const Json& kernel : kernels.first(std::min(kernels.size(), kMostKernels))) {
    const auto [start, end] = stretch_of(kernel);
    bands.push_back(
        {start - whole.start, end - whole.start,
         fmt::format("{}: {} µs", text_or_empty(kernel, "name"), number_text(end - start))});
  }
  return bands;
}

Markup explanation(const Entry& entry) {
  const std::size_t samples = list_or_empty(entry.keys, "samples").size();
  const std::size_t kernels = list_or_empty(entry.keys, "kernels").size();
  std::string text = fmt::format("{} samples", samples);
  if (const auto us = entry.number("interval_us")) text += fmt::format(" of {:g} µs", *us);
  if (samples > kSlices) text += ", of which each point shows the largest";
  if (kernels > kMostKernels) {
    text += fmt::format(". The bands are the first {} of {} launches", kMostKernels, kernels);
  } else if (kernels > 0) {
    text += ". Each band is a launch";
  }
  const Markup overflow = markup(
      R"(<p class="alarm">The buffer overflowed: samples were lost, and totals are too low.</p>)");
  return markup(R"({}<p class="aside">{}.</p>)",
                entry.text("overflowed") == "true" ? overflow : Markup(), text);
}

}  // namespace

std::vector<std::string> metric_names(std::span<const Json> records) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const Json& record : records) {
    for (const auto& metric : object_or_empty(record, "metrics").items()) {
      if (seen.insert(metric.key()).second) names.push_back(metric.key());
    }
  }
  return names;
}

Markup timelines(const Entry& entry) {
  const JsonList& samples = list_or_empty(entry.keys, "samples");
  if (samples.empty() && entry.text("overflowed") != "true") return {};
  const Stretch whole = whole_stretch(entry);
  const std::vector<std::string> metrics = metric_names(samples);
  Markup charts = explanation(entry);
  for (std::size_t i = 0; i < std::min(metrics.size(), kMostMetrics); ++i) {
    const auto total = find_number(object_or_empty(entry.keys, "totals"), metrics[i]);
    const Series series{"", Drawing::area, series_colour(i % kSeriesColours),
                        outline(slices(samples, metrics[i], whole), whole.end - whole.start)};
    charts += draw({.title = total ? fmt::format("{} · {} in all", metrics[i], number_text(total))
                                   : metrics[i],
                    .x_title = "µs",
                    .y_title = "per sample",
                    .x_spacing = Spacing::tight,
                    .series = {series},
                    .bands = kernel_bands(list_or_empty(entry.keys, "kernels"), whole),
                    .width = 1120,
                    .height = 150});
  }
  return charts += left_out(metrics.size(), kMostMetrics, "metrics");
}

}  // namespace kw::page

#include "harness/results/page/chart.h"

#include <algorithm>
#include <cmath>

namespace kw::page {
namespace {

constexpr double kLeft = 62;
constexpr double kRight = 20;
constexpr double kTop = 12;
constexpr double kBottom = 40;

std::vector<double> coordinates(const Chart& chart, double Point::* coordinate) {
  std::vector<double> values;
  for (const Series& series : chart.series) {
    for (const Point& point : series.points) values.push_back(point.*coordinate);
  }
  return values;
}

class Plot {
 public:
  explicit Plot(const Chart& chart)
      : chart_(chart),
        right_(chart.width - kRight),
        bottom_(chart.height - kBottom),
        x_(coordinates(chart, &Point::x), chart.x_spacing, chart.width / 65),
        y_(coordinates(chart, &Point::y), chart.y_spacing, chart.height / 45) {}

  Markup axes() const {
    Markup axes;
    for (const auto& [value, label] : y_.ticks()) {
      axes += markup(R"(<path class="rule" d="M{} {}H{}"/><text class="y" x="{}" y="{}">{}</text>)",
                     kLeft, y(value), right_, kLeft - 7, y(value) + 4, label);
    }
    for (const auto& [value, label] : x_.ticks()) {
      axes += markup(R"(<path class="axis" d="M{} {}v4"/><text x="{}" y="{}">{}</text>)", x(value),
                     bottom_, x(value), bottom_ + 17, label);
    }
    return markup(R"svg({}<path class="axis" d="M{} {}H{}"/><text x="{}" y="{}">{}</text>)svg"
                  R"svg(<text transform="translate(12 {}) rotate(-90)">{}</text>)svg",
                  axes, kLeft, bottom_, right_, (kLeft + right_) / 2, bottom_ + 35, chart_.x_title,
                  (kTop + bottom_) / 2, chart_.y_title);
  }

  Markup band(const Band& band) const {
    return markup(
        R"(<rect class="band" x="{}" y="{}" width="{}" height="{}"><title>{}</title></rect>)",
        x(band.start), kTop, std::max(x(band.end) - x(band.start), 0.5), bottom_ - kTop,
        band.label);
  }

  Markup series(const Series& series) const {
    Markup drawn;
    const Drawing drawing = series.drawing;
    if (drawing != Drawing::dots && drawing != Drawing::crosses) {
      drawn = markup(R"(<path class="{}" d="{}"/>)", style_of(drawing), path(series.points));
    }
    for (const Point& point : series.points) {
      if (std::isnan(point.y)) continue;
      if (drawing == Drawing::crosses) {
        drawn +=
            markup(R"(<path class="cross" d="M{} {}m-3-3l6 6m0-6l-6 6"><title>{}</title></path>)",
                   x(point.x), y(point.y), point.label);
      } else if (drawing == Drawing::dots || drawing == Drawing::line_with_dots) {
        drawn += markup(R"(<circle cx="{}" cy="{}" r="3.2"><title>{}</title></circle>)", x(point.x),
                        y(point.y), point.label);
      }
    }
    return markup(R"(<g class="{}">{}</g>)", series.colour, drawn);
  }

  static std::string_view style_of(Drawing drawing) {
    if (drawing == Drawing::dots) return "dot";
    if (drawing == Drawing::crosses) return "cross";
    if (drawing == Drawing::area) return "area";
    return drawing == Drawing::dashed_line ? "curve dashed" : "curve";
  }

 private:
  double x(double value) const { return kLeft + x_.share(value) * (right_ - kLeft); }
  double y(double value) const { return bottom_ - y_.share(value) * (bottom_ - kTop); }

  Markup path(const std::vector<Point>& points) const {
    Markup steps;
    bool is_drawing = false;
    for (const Point& point : points) {
      const bool is_gap = std::isnan(point.y);
      if (!is_gap) steps += markup("{}{} {}", is_drawing ? "L" : "M", x(point.x), y(point.y));
      is_drawing = !is_gap;
    }
    return steps;
  }

  const Chart& chart_;
  double right_;
  double bottom_;
  Scale x_;
  Scale y_;
};

}  // namespace

std::string series_colour(std::size_t position) { return "series" + std::to_string(position); }

Markup draw(const Chart& chart) {
  const Plot plot(chart);
  Markup drawn;
  for (const Band& band : chart.bands) drawn += plot.band(band);
  drawn += plot.axes();
  Markup legend;
  for (const Series& series : chart.series) {
    if (series.points.empty()) continue;
    drawn += plot.series(series);
    if (series.name.empty()) continue;
    legend += markup(R"(<span><i class="{} {}"></i>{}</span>)", series.colour,
                     Plot::style_of(series.drawing), series.name);
  }
  return markup(R"(<figure class="chart"><figcaption>{}</figcaption>)"
                R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)"
                R"(<div class="legend">{}</div></figure>)"
                "\n",
                chart.title, chart.width, chart.height, chart.title, drawn, legend);
}

}  // namespace kw::page

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/results/page/markup.h"
#include "harness/results/page/scale.h"

namespace kw::page {

struct Point {
  double x = 0;
  /// NaN breaks a line.
  double y = 0;
  /// Shown under the pointer.
  std::string label = {};
};

enum class Drawing : std::uint8_t { dots, crosses, line, dashed_line, line_with_dots, area };

struct Series {
  /// For the legend, which leaves out a series without a name or without points.
  std::string name;
  Drawing drawing = Drawing::dots;
  /// A class of `page.css`.
  std::string colour;
  std::vector<Point> points = {};
};

/// A stretch of the x axis, shaded behind the series.
struct Band {
  double start = 0;
  double end = 0;
  std::string label;
};

struct Chart {
  std::string title;
  std::string x_title;
  std::string y_title;
  Spacing x_spacing = Spacing::rounded;
  Spacing y_spacing = Spacing::from_zero;
  std::vector<Series> series = {};
  std::vector<Band> bands = {};
  int width = 560;
  int height = 260;
};

inline constexpr std::size_t kSeriesColours = 8;

/// `position` is under kSeriesColours.
std::string series_colour(std::size_t position);

/// A figure with inline SVG.
Markup draw(const Chart& chart);

}  // namespace kw::page

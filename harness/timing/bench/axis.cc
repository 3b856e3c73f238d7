#include "harness/timing/bench/axis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "ir/dtype.h"
#include "kernwright/error.h"
#include "support/number_text.h"
#include "support/suggest.h"
#include "support/text.h"

namespace kw {
namespace {

constexpr auto kKindNames =
    std::to_array<std::string_view>({"integer", "pow2", "float", "string", "dtype", "type"});

[[noreturn]] void refuse(std::string_view axis, std::string_view problem) {
  throw InputError(fmt::format("the axis '{}' {}", axis, problem));
}

/// NVBench writes them in capitals.
std::optional<DType> read_dtype(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return parse_dtype(text);
}

std::optional<double> read_real(std::string_view text) {
  const std::optional<double> value = parse_number<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

/// Null if `text` is no value of that kind.
std::optional<std::string> canonical(AxisKind kind, const std::string& text) {
  const std::optional<std::int64_t> integer = parse_number<std::int64_t>(text);
  const std::optional<double> real = read_real(text);
  const std::optional<DType> dtype = read_dtype(text);
  if (kind == AxisKind::integer && integer) return std::to_string(*integer);
  if (kind == AxisKind::pow2 && integer && *integer >= 0 && *integer < 63) {
    return std::to_string(std::int64_t{1} << *integer);
  }
  if (kind == AxisKind::real && real) return fmt::format("{}", *real);
  if ((kind == AxisKind::dtype || kind == AxisKind::type) && dtype) {
    return std::string(to_string(*dtype));
  }
  if (kind == AxisKind::string || kind == AxisKind::type) return text;
  return std::nullopt;
}

AxisKind narrowest_kind(std::span<const std::string> values) {
  for (const AxisKind kind : {AxisKind::integer, AxisKind::real, AxisKind::dtype}) {
    const auto fits = [&](const std::string& text) { return canonical(kind, text).has_value(); };
    if (std::ranges::all_of(values, fits)) return kind;
  }
  return AxisKind::string;
}

std::vector<std::string> expand_range(std::string_view axis, std::string range) {
  std::ranges::replace(range, ':', ',');
  std::vector<std::string> parts = split_outside_brackets(range);
  if (parts.size() == 2) parts.emplace_back("1");
  const AxisKind kind = narrowest_kind(parts);
  if (parts.size() != 3 || (kind != AxisKind::integer && kind != AxisKind::real)) {
    refuse(axis, "needs numbers for its range: [start:stop] or [start:stop:step]");
  }
  // A long double holds every 64-bit integer.
  const auto number = [&](int i) -> long double {
    if (kind == AxisKind::real) return *read_real(parts[i]);
    return *parse_number<std::int64_t>(parts[i]);
  };
  const long double start = number(0);
  const long double step = number(2);
  if (step == 0) refuse(axis, "has a step of 0");
  // The stop is included, even if rounding leaves it just out of reach.
  const long double steps = (number(1) - start) / step + (kind == AxisKind::real ? 1e-9 : 0);
  if (steps < 0) refuse(axis, "has a step that leads away from its stop");
  if (steps >= kMostStates) refuse(axis, fmt::format("has more than {} values", kMostStates));

  std::vector<std::string> values;
  for (int i = 0; i <= static_cast<int>(steps); ++i) {
    const long double value = start + i * step;
    if (kind == AxisKind::integer) {
      values.push_back(std::to_string(static_cast<std::int64_t>(value)));
    } else {
      const bool is_zero = i != 0 && std::abs(value) < 1e-9 * std::abs(step);
      values.push_back(fmt::format("{:.14g}", is_zero ? 0 : static_cast<double>(value)));
    }
  }
  return values;
}

}  // namespace

std::string_view to_string(AxisKind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

std::vector<std::string> split_outside_brackets(std::string_view list) {
  std::vector<std::string> items;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= list.size(); ++i) {
    if (i == list.size() || (list[i] == ',' && depth <= 0)) {
      items.emplace_back(trimmed(list.substr(start, i - start)));
      start = i + 1;
    } else {
      depth += (list[i] == '[' || list[i] == '<') - (list[i] == ']' || list[i] == '>');
    }
  }
  return items;
}

std::string axis_name(std::string_view spelling) {
  return std::string(trimmed(spelling.substr(0, spelling.find_first_of("[="))));
}

Axis make_axis(std::string name, AxisKind kind, std::span<const std::string> values) {
  if (name.empty()) throw InputError("an axis needs a name");
  if (values.empty()) refuse(name, "has no values");
  Axis axis{std::move(name), kind};
  std::set<std::string> seen;
  for (const std::string& text : values) {
    const std::optional<std::string> value = canonical(kind, text);
    if (!value) {
      constexpr auto kWanted = std::to_array<std::string_view>(
          {"64-bit integers", "exponents from 0 to 62", "finite numbers", "", "dtypes"});
      refuse(axis.name,
             fmt::format("takes {}, not '{}'{}", kWanted.at(static_cast<std::size_t>(kind)), text,
                         kind == AxisKind::dtype ? did_you_mean(text, dtype_spellings()) : ""));
    }
    if (!seen.insert(*value).second) refuse(axis.name, fmt::format("has '{}' twice", *value));
    axis.values.push_back(*value);
  }
  return axis;
}

Axis parse_axis(std::string_view spelling, std::optional<AxisKind> kind) {
  const std::size_t equals = spelling.find('=');
  const std::string name = axis_name(spelling);
  if (equals == spelling.npos || name.empty()) {
    throw InputError(fmt::format(
        "an axis is name=[a,b,c], name=[start:stop:step] or name[pow2]=[...], not '{}'", spelling));
  }
  const std::string_view flag = trimmed(trimmed(spelling.substr(0, equals)).substr(name.size()));
  if (kind == AxisKind::pow2) kind = AxisKind::integer;
  if (!flag.empty()) {
    if (flag != "[pow2]")
      refuse(name, fmt::format("has the flag '{}'; there is only [pow2]", flag));
    if (kind.value_or(AxisKind::integer) != AxisKind::integer) {
      refuse(name, "does not take integers, so it cannot be [pow2]");
    }
    kind = AxisKind::pow2;
  }

  std::string_view body = trimmed(spelling.substr(equals + 1));
  if (body.starts_with('[') != body.ends_with(']')) refuse(name, "has an unmatched bracket");
  if (body.starts_with('[')) body = trimmed(body.substr(1, body.size() - 2));
  if (body.empty()) refuse(name, "has no values");
  std::vector<std::string> values = split_outside_brackets(body);
  if (std::ranges::count(values, "") != 0) refuse(name, "has an empty value");
  if (values.size() == 1 && body.find(':') != body.npos && kind != AxisKind::string &&
      body.find("::") == body.npos) {
    values = expand_range(name, values[0]);
  }
  return make_axis(name, kind ? *kind : narrowest_kind(values), values);
}

std::vector<Point> cartesian_product(std::span<const Axis> axes) {
  std::vector<Point> points(1);
  for (const Axis& axis : axes) {
    if (std::ranges::count(axes, axis.name, &Axis::name) > 1) refuse(axis.name, "is given twice");
    if (points.size() * axis.values.size() > kMostStates) {
      throw InputError(fmt::format("the axes make more than {} states", kMostStates));
    }
    std::vector<Point> longer;
    for (const Point& point : points) {
      for (const std::string& value : axis.values) {
        longer.emplace_back(point).push_back({axis.name, axis.kind, value});
      }
    }
    points = std::move(longer);
  }
  return points;
}

std::string to_string(const Point& point) {
  std::string text;
  for (const AxisValue& axis : point) {
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", axis.name, axis.value);
  }
  return text;
}

Json point_json(const Point& point) {
  if (point.empty()) return {};
  JsonList axes;
  for (const AxisValue& axis : point) {
    Json value = axis.value;
    if (axis.kind == AxisKind::real) value = *parse_number<double>(axis.value);
    if (axis.kind <= AxisKind::pow2) value = *parse_number<std::int64_t>(axis.value);
    axes.push_back({{"name", axis.name}, {"kind", to_string(axis.kind)}, {"value", value}});
  }
  return {{"state", to_string(point)}, {"axes", std::move(axes)}};
}

Point point_of(const Json& details) {
  Point point;
  if (!details.contains("axes")) return point;
  for (const Json& axis : details.at("axes")) {
    const auto kind = std::ranges::find(kKindNames, axis.at("kind").get<std::string>());
    point.push_back({axis.at("name").get<std::string>(),
                     static_cast<AxisKind>(kind - kKindNames.begin()),
                     plain_text(axis.at("value"))});
  }
  return point;
}

}  // namespace kw

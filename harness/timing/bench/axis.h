#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/results/json.h"

namespace kw {

inline constexpr std::size_t kMostStates = 100'000;

enum class AxisKind : std::uint8_t { integer, pow2, real, string, dtype, type };

std::string_view to_string(AxisKind kind);

struct Axis {
  std::string name;
  AxisKind kind = AxisKind::integer;
  /// Each in its one spelling: "64" for the exponent 6, "f32" for "float32". None comes twice.
  std::vector<std::string> values;
};

/// Reads `name=value`, `name=[a,b]` or `name=[start:stop:step]`, with `[pow2]` after the name for
/// exponents. Without a `kind`, it is the narrowest that fits the values. Throws InputError.
Axis parse_axis(std::string_view spelling, std::optional<AxisKind> kind = {});

/// The name in such a spelling.
std::string axis_name(std::string_view spelling);

/// From values as `parse_axis` takes them. Throws InputError.
Axis make_axis(std::string name, AxisKind kind, std::span<const std::string> values);

/// Splits at the commas that are outside brackets, and trims the items.
std::vector<std::string> split_outside_brackets(std::string_view list);

struct AxisValue {
  std::string name;
  AxisKind kind = AxisKind::integer;
  std::string value;
};

/// One state of a sweep: a value for each axis.
using Point = std::vector<AxisValue>;

/// Every combination, with the last axis changing fastest; one empty point for no axes. Throws
/// InputError if two axes share a name, or if there would be more than `kMostStates`.
std::vector<Point> cartesian_product(std::span<const Axis> axes);

/// Such as "rows=64 T=f16".
std::string to_string(const Point& point);

/// The keys `state` and `axes` of a result; none for an empty point.
Json point_json(const Point& point);
/// Back from a result's details.
Point point_of(const Json& details);

}  // namespace kw

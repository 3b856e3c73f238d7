#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace kw::page {

enum class Spacing : std::uint8_t {
  /// Linear, over the values and no further.
  tight,
  /// Linear, out to round numbers.
  rounded,
  /// Likewise, and it takes in zero.
  from_zero,
  /// Logarithmic, if every value is positive; otherwise `rounded`.
  powers_of_two,
};

/// One axis of a chart.
class Scale {
 public:
  struct Tick {
    double value;
    std::string label;
  };

  /// Values that are not finite are ignored.
  Scale(std::span<const double> values, Spacing spacing, int most_ticks);

  /// From 0 to 1.
  double share(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  void fit_logarithmic(int most_ticks);
  void fit_linear(bool is_tight, int most_ticks);

  bool is_logarithmic_ = false;
  /// Exponents, if it is logarithmic.
  double low_ = 0;
  double high_ = 0;
  std::vector<Tick> ticks_;
};

}  // namespace kw::page

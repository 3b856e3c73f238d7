#include "harness/results/page/numbers.h"

#include <fmt/core.h>

#include <cmath>

#include "support/limits.h"

namespace kw::page {

std::string number_text(std::optional<double> number) {
  if (!number) return "";
  const double size = std::abs(*number);
  if (size < 1000 || !(size < 1e15)) return fmt::format("{:.4g}", *number);
  std::string digits = fmt::format("{:.0f}", *number);
  const int sign = *number < 0 ? 1 : 0;
  for (auto at = std::ssize(digits) - 3; at > sign; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

std::string short_text(double number) {
  if (std::abs(number) < 10'000 || !(std::abs(number) < 1e15)) return fmt::format("{:g}", number);
  const int thousands = static_cast<int>(std::log10(std::abs(number))) / 3;
  return fmt::format("{:g}{}", number / std::pow(1000, thousands), " kMGTP"[thousands]);
}

std::string bytes_text(std::optional<double> bytes) { return bytes ? format_bytes(*bytes) : ""; }

std::string percent_text(std::optional<double> share) {
  return share ? fmt::format("{:.1f}%", 100 * *share) : "";
}

std::string change_text(std::optional<double> share) {
  return share ? fmt::format("{:+.2f}%", 100 * *share) : "";
}

}  // namespace kw::page

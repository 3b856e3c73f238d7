#include "ir/literal.h"

#include <fmt/core.h>

#include "ir/dtype.h"
#include "ir/float_formats.h"
#include "kernwright/error.h"

namespace kw::syntax {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::string_view kHexDigits = "0123456789abcdef";

/// Drops the digits at the front of `text`, with single underscores between them. False if none.
bool skip_digits(std::string_view& text, std::string_view digits) {
  const auto digit_at = [&](std::size_t i) {
    return i < text.size() && digits.find(text[i]) != std::string_view::npos;
  };
  if (!digit_at(0)) return false;
  while (digit_at(0) || (text.starts_with('_') && digit_at(1))) text.remove_prefix(1);
  return true;
}

bool skip(std::string_view& text, char c) {
  if (!text.starts_with(c)) return false;
  text.remove_prefix(1);
  return true;
}

bool is_integer_text(std::string_view text, std::string_view digits) {
  return skip_digits(text, digits) && text.empty();
}

bool is_real_text(std::string_view text) {
  const bool has_whole = skip_digits(text, kDecimalDigits);
  const bool has_fraction = skip(text, '.') && skip_digits(text, kDecimalDigits);
  if (!has_whole && !has_fraction) return false;
  if (!skip(text, 'e')) return text.empty();
  if (!skip(text, '-')) skip(text, '+');
  return is_integer_text(text, kDecimalDigits);
}

WideInt integer_value(std::string_view text, std::string_view digits) {
  WideInt value = 0;
  for (const char c : text) {
    if (c == '_') continue;
    value = checked_integer(value * std::ssize(digits) + static_cast<int>(digits.find(c)));
  }
  return value;
}

bool holds(DType dtype, WideInt value) {
  return value >= smallest_integer(dtype) && value <= largest_integer(dtype);
}

}  // namespace

Literal parse_number(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  if (is_integer_text(lower, kDecimalDigits)) return integer_value(lower, kDecimalDigits);
  if (lower.starts_with("0x") && is_integer_text(lower.substr(2), kHexDigits)) {
    return integer_value(lower.substr(2), kHexDigits);
  }
  if (is_real_text(lower)) {
    std::erase(lower, '_');
    return parse_decimal(lower);
  }
  const bool has_suffix = is_real_text(lower.substr(0, lower.find_last_not_of("ful") + 1));
  throw InputError(fmt::format("'{}' is not a number{}", text,
                               has_suffix ? "; a literal takes its type without a suffix" : ""));
}

std::string format_literal(const Literal& literal) {
  if (const auto* truth = std::get_if<bool>(&literal)) return *truth ? "true" : "false";
  if (const auto* integer = std::get_if<WideInt>(&literal)) return fmt::format("{}", *integer);
  return to_string(Scalar::from_double(DType::f64, std::get<Real>(literal).nearest));
}

WideInt checked_integer(WideInt value) {
  constexpr WideInt kLimit = WideInt{1} << kWideIntBits;
  if (value >= kLimit || value <= -kLimit) fail_integer_overflow();
  return value;
}

void fail_integer_overflow() {
  throw InputError(fmt::format("the integer is too large: the limit is 2^{}", kWideIntBits));
}

std::int64_t to_int64(WideInt value) {
  if (!holds(DType::i64, value)) throw InputError(fmt::format("{} does not fit in i64", value));
  return static_cast<std::int64_t>(value);
}

Real to_real(const Literal& literal) {
  if (const auto* real = std::get_if<Real>(&literal)) return *real;
  if (const auto* truth = std::get_if<bool>(&literal)) return {*truth ? 1.0 : 0.0};
  const WideInt integer = std::get<WideInt>(literal);
  const auto nearest = static_cast<double>(integer);
  const WideInt error = integer - static_cast<WideInt>(nearest);
  if (error == 0) return {nearest};
  return {nearest, (error > 0) == (integer > 0) ? 1 : -1};
}

Scalar adopt_dtype(const Literal& literal, DType dtype) {
  if (!is_float(dtype) && std::holds_alternative<Real>(literal)) {
    throw InputError(fmt::format(
        "the float {} cannot be {}; write an integer, or cast the tensor to a float type",
        format_literal(literal), to_string(dtype)));
  }
  const auto* integer = std::get_if<WideInt>(&literal);
  if (!is_float(dtype) && integer != nullptr && !holds(dtype, *integer)) {
    throw InputError(fmt::format("{} does not fit in {} ({} to {}); cast to a wider type", *integer,
                                 to_string(dtype), smallest_integer(dtype),
                                 largest_integer(dtype)));
  }
  return is_float(dtype) ? round_once(to_real(literal), dtype) : cast_literal(literal, dtype);
}

Scalar cast_literal(const Literal& literal, DType dtype) {
  const Real real = to_real(literal);
  if (dtype == DType::f8e5m2 && std::isinf(real.nearest)) return {dtype, to_f8e5m2(real.nearest)};
  if (is_float(dtype)) return round_once(real, dtype);
  const auto* integer = std::get_if<WideInt>(&literal);
  if (integer == nullptr || dtype == DType::boolean) {
    return Scalar::from_double(dtype, real.nearest);
  }
  return Scalar::from_unsigned(dtype, static_cast<std::uint64_t>(*integer));
}

}  // namespace kw::syntax

#include "ir/contract.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <set>

#include "ir/dtype.h"
#include "ir/float_formats.h"
#include "ir/rules.h"

namespace kw {
namespace {

using syntax::Literal;
using syntax::WideInt;

constexpr int kLargestAlignment = 4096;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::uint64_t sign_bit_of(DType dtype) { return std::uint64_t{1} << (8 * size_of(dtype) - 1); }

/// Numbers a dtype's values in ascending order, with no gaps. Both zeros are 0.
WideInt ordinal_of(const Scalar& value) {
  if (is_signed_integer(value.dtype)) return value.to_int();
  const std::uint64_t sign = has_sign_bit(value.dtype) ? value.bits & sign_bit_of(value.dtype) : 0;
  return sign != 0 ? -WideInt{value.bits ^ sign} : WideInt{value.bits};
}

Scalar at_ordinal(WideInt ordinal, DType dtype) {
  if (!is_float(dtype)) return Scalar::from_unsigned(dtype, static_cast<std::uint64_t>(ordinal));
  return {dtype, ordinal < 0 ? static_cast<std::uint64_t>(-ordinal) | sign_bit_of(dtype)
                             : static_cast<std::uint64_t>(ordinal)};
}

WideInt last_finite_ordinal(DType dtype) {
  if (!is_float(dtype)) return largest_integer(dtype);
  Scalar value{dtype, (has_sign_bit(dtype) ? 1 : 2) * sign_bit_of(dtype) - 1};
  if (!is_fp8(dtype)) value = Scalar::from_double(dtype, kInfinity);
  while (!std::isfinite(value.to_double())) --value.bits;
  return value.bits;
}

WideInt first_finite_ordinal(DType dtype) {
  if (!is_float(dtype)) return smallest_integer(dtype);
  return has_sign_bit(dtype) ? -last_finite_ordinal(dtype) : 0;
}

/// The ordinal of an end of a range. An infinity's is just beyond the finite values.
WideInt end_ordinal(const Literal& end, DType dtype) {
  if (!is_float(dtype)) {
    if (const auto* integer = std::get_if<WideInt>(&end)) return *integer;
    throw InputError(fmt::format("a range of {} has integer ends, but one is {}", to_string(dtype),
                                 syntax::format_literal(end)));
  }
  const double value = syntax::to_real(end).nearest;
  if (std::isnan(value)) throw InputError("a range cannot end at nan; add it with also=[nan]");
  if (!has_sign_bit(dtype) && value <= 0) return 0;
  if (std::isinf(value)) return (last_finite_ordinal(dtype) + 1) * (value < 0 ? -1 : 1);
  return ordinal_of(listed_value(end, dtype));
}

std::string exclusive_end_text(const Scalar& highest) {
  const WideInt next = ordinal_of(highest) + 1;
  if (!is_float(highest.dtype)) return syntax::format_literal(next);
  return next > last_finite_ordinal(highest.dtype) ? "inf"
                                                   : to_string(at_ordinal(next, highest.dtype));
}

/// How many different numbers the contract admits.
WideInt count_values(const Contract& contract, DType dtype) {
  WideInt highest = last_finite_ordinal(dtype);
  WideInt lowest = first_finite_ordinal(dtype);
  if (contract.range) {
    lowest = ordinal_of(contract.range->lowest);
    highest = ordinal_of(contract.range->highest);
  }
  std::set<WideInt> outside;
  for (const Scalar& value : contract.also) {
    const WideInt ordinal = ordinal_of(value);
    if (ordinal < lowest || ordinal > highest) outside.insert(ordinal);
  }
  return highest - lowest + 1 + std::ssize(outside);
}

void check_unique(const Input& input, const TensorType& type) {
  const std::int64_t elements = element_count(type.shape);
  if (!has_nested_axes(type.shape, input.strides)) {
    throw InputError(
        fmt::format("'unique' needs axes that do not overlap in memory, but the strides are {}",
                    format_list(input.strides)));
  }
  if (const WideInt values = count_values(input.contract, type.dtype); values < elements) {
    throw InputError(
        fmt::format("'unique' needs {} different values, but there are only {}", elements, values));
  }
}

void check_finite(const Contract& contract, DType dtype) {
  if (!is_float(dtype)) {
    throw InputError(fmt::format("'finite' is for floats; every {} is finite", to_string(dtype)));
  }
  for (const Scalar& value : contract.also) {
    if (std::isfinite(value.to_double())) continue;
    throw InputError(
        fmt::format("'finite' excludes {}, which 'also' adds; give a range in place of 'finite'",
                    to_string(value)));
  }
  if (contract.range && std::isinf(contract.range->lowest.to_double())) {
    throw InputError("'finite' excludes -inf, which the range includes; drop one of them");
  }
}

}  // namespace

ValueRange half_open_range(const Literal& low, const Literal& high, DType dtype) {
  const std::string range =
      fmt::format("the range [{}, {})", syntax::format_literal(low), syntax::format_literal(high));
  WideInt lowest = end_ordinal(low, dtype);
  const WideInt highest = end_ordinal(high, dtype) - 1;
  if (is_float(dtype) && !float_format(dtype).has_infinity)
    lowest = std::max(lowest, first_finite_ordinal(dtype));
  if (highest < lowest) {
    throw InputError(fmt::format("{} holds no value of {}; its upper end is not part of it", range,
                                 to_string(dtype)));
  }
  if (!is_float(dtype) && (lowest < smallest_integer(dtype) || highest > largest_integer(dtype))) {
    throw InputError(fmt::format("{} does not fit in {} ({} to {})", range, to_string(dtype),
                                 smallest_integer(dtype), largest_integer(dtype)));
  }
  return {at_ordinal(lowest, dtype), at_ordinal(highest, dtype)};
}

Scalar listed_value(const Literal& value, DType dtype) {
  const double real = syntax::to_real(value).nearest;
  const std::string text = syntax::format_literal(value);
  if (!is_float(dtype)) {
    const auto* integer = std::get_if<WideInt>(&value);
    if (std::holds_alternative<Real>(value) ||
        (integer != nullptr &&
         (*integer < smallest_integer(dtype) || *integer > largest_integer(dtype)))) {
      throw InputError(fmt::format("{} is not a value of {} ({} to {})", text, to_string(dtype),
                                   smallest_integer(dtype), largest_integer(dtype)));
    }
    return syntax::cast_literal(value, dtype);
  }
  const WideInt last = last_finite_ordinal(dtype);
  // A cast to fp8 saturates, so it gives no infinity and hides an overflow.
  if (dtype == DType::f8e5m2 && std::isinf(real)) return Scalar::from_double(dtype, real);
  const Scalar rounded = syntax::cast_literal(value, dtype);
  const Scalar largest = at_ordinal(last, dtype);
  if (is_fp8(dtype) ? std::abs(real) > largest.to_double()
                    : std::isfinite(real) && std::isinf(rounded.to_double())) {
    throw InputError(fmt::format("{} does not fit in {}, whose largest value is {}", text,
                                 to_string(dtype), to_string(largest)));
  }
  return rounded;
}

int checked_alignment(std::int64_t bytes, DType dtype) {
  if (bytes < size_of(dtype) || bytes > kLargestAlignment ||
      !std::has_single_bit(static_cast<std::uint64_t>(bytes))) {
    throw InputError(fmt::format("'align' is a power of two from {} (one {}) to {} bytes, not {}",
                                 size_of(dtype), to_string(dtype), kLargestAlignment, bytes));
  }
  return static_cast<int>(bytes);
}

void check_contract(const Input& input, const TensorType& type) {
  const Contract& contract = input.contract;
  std::vector<Scalar> values = contract.also;
  if (contract.range)
    values.insert(values.end(), {contract.range->lowest, contract.range->highest});
  if (std::ranges::count(values, type.dtype, &Scalar::dtype) != std::ssize(values)) {
    throw InputError("a value of the contract has another dtype than its input");
  }
  if (const auto& range = contract.range) {
    const bool has_nan = std::isunordered(range->lowest.to_double(), range->highest.to_double());
    if (has_nan || ordinal_of(range->lowest) > ordinal_of(range->highest)) {
      throw InputError("the range is empty");
    }
  }
  if (contract.finite) check_finite(contract, type.dtype);
  if (contract.unique) check_unique(input, type);
  if (contract.sorted && type.shape.empty()) {
    throw InputError("'sorted' is along the last axis, and this input has none");
  }
  if (contract.align == 0) return;
  if (input.by_value) throw InputError("'align' is for buffers, and this input is passed by value");
  checked_alignment(contract.align, type.dtype);
}

std::string contract_text(const Contract& contract) {
  std::string text;
  if (const auto& range = contract.range) {
    const Scalar& lowest = range->lowest;
    text += fmt::format(
        " range=[{}, {}]",
        is_float(lowest.dtype) ? to_string(lowest) : syntax::format_literal(ordinal_of(lowest)),
        exclusive_end_text(range->highest));
  }
  for (std::size_t i = 0; i < contract.also.size(); ++i) {
    text += (i == 0 ? " also=[" : ", ") + to_string(contract.also[i]);
  }
  if (!contract.also.empty()) text += ']';
  if (contract.finite) text += " finite";
  if (contract.unique) text += " unique";
  if (contract.sorted) text += " sorted";
  if (contract.align != 0) text += fmt::format(" align={}", contract.align);
  return text;
}

}  // namespace kw

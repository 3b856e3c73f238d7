#include "harness/oracle/inputs/contracts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/oracle/inputs/recipe.h"
#include "harness/oracle/reference/interval.h"
#include "ir/dtype.h"
#include "ir/float_formats.h"

namespace kw {
namespace {

/// Random inputs and small whole numbers stay within this.
constexpr AnyValue kOrdinary = 8;

/// The ordinals of the elements with their indices, in ascending order.
std::vector<std::pair<std::uint64_t, std::int64_t>> ranked(const HostTensor& tensor) {
  std::vector<std::pair<std::uint64_t, std::int64_t>> elements(tensor.size());
  for (std::int64_t i = 0; i < tensor.size(); ++i) elements[i] = {ordinal_of(tensor.get(i)), i};
  std::ranges::sort(elements);
  return elements;
}

/// Pushes equal values apart, upwards and then back from the top of the range, so that they keep
/// their order. Those of `also` stay, once each.
void make_unique(HostTensor& tensor, const AllowedValues& allowed) {
  const std::uint64_t lowest = ordinal_of(allowed.lowest());
  const std::uint64_t highest = ordinal_of(allowed.highest());
  auto elements = ranked(tensor);
  std::optional<std::uint64_t> last;
  std::erase_if(elements, [&](const auto& element) {
    const bool is_first = std::exchange(last, element.first) != element.first;
    return is_first && (element.first < lowest || element.first > highest);
  });
  std::uint64_t next = lowest;
  for (std::size_t k = 0; k < elements.size(); ++k) {
    const std::uint64_t later = elements.size() - 1 - k;
    const std::uint64_t ordinal = std::min(std::max(elements[k].first, next), highest - later);
    tensor.set(elements[k].second, scalar_at(tensor.dtype(), ordinal));
    next = ordinal + 1;
  }
}

void sort_rows(HostTensor& tensor) {
  const std::int64_t length = tensor.shape().empty() ? 1 : tensor.shape().back();
  std::vector<Scalar> row(length);
  for (std::int64_t first = 0; first < tensor.size(); first += length) {
    for (std::int64_t i = 0; i < length; ++i) row[i] = tensor.get(first + i);
    std::ranges::sort(row, {}, ordinal_of);
    for (std::int64_t i = 0; i < length; ++i) tensor.set(first + i, row[i]);
  }
}

}  // namespace

AllowedValues::AllowedValues(DType dtype, const Contract& contract)
    : dtype_(dtype),
      // NaN has no place in an order, and equals nothing.
      is_everything_(!contract.range && !contract.finite && !contract.unique && !contract.sorted),
      lowest_(dtype == DType::f8e8m0 ? 0 : ordinal_of(nearest_scalar(dtype, -INFINITY))),
      highest_(ordinal_of(nearest_scalar(dtype, INFINITY))),
      also_(contract.also) {
  if (contract.finite && has_sign_bit(dtype)) {
    lowest_ = ordinal_of(nearest_scalar(dtype, -float_format(dtype).largest));
    highest_ = ordinal_of(nearest_scalar(dtype, float_format(dtype).largest));
  }
  if (contract.range) {
    lowest_ = std::max(lowest_, ordinal_of(contract.range->lowest));
    highest_ = std::min(highest_, ordinal_of(contract.range->highest));
  }
}

bool AllowedValues::contains(Scalar value) const {
  const std::uint64_t ordinal = ordinal_of(value);
  if (is_everything_ || (lowest_ <= ordinal && ordinal <= highest_)) return true;
  return std::ranges::any_of(also_, [&](Scalar other) {
    return ordinal_of(other) == ordinal ||
           (std::isnan(value_of(other)) && std::isnan(value_of(value)));
  });
}

bool AllowedValues::range_holds(const HostTensor& tensor, std::int64_t first,
                                std::int64_t end) const {
  return tensor.visit_bits([&]<class Bits>(Bits) {
    const Bits* const elements = tensor.data<Bits>();
    const OrdinalMap<Bits> ordinal(dtype_);
    const auto lowest = static_cast<Bits>(lowest_);
    const auto width = static_cast<Bits>(highest_ - lowest_);
    int outside = 0;
#pragma omp simd reduction(| : outside)
    for (std::int64_t i = first; i < end; ++i)
      outside |= static_cast<Bits>(ordinal(elements[i]) - lowest) > width;
    return outside == 0;
  });
}

Scalar AllowedValues::substitute(Scalar value, std::uint64_t random) const {
  if (contains(value)) return value;
  const AnyValue wanted = value_of(value);
  const Scalar end = ordinal_of(value) < lowest_ ? lowest() : highest();
  const bool is_outlier = std::abs(wanted) > kOrdinary;
  if (wanted == 0 || (is_outlier && (std::isfinite(wanted) || std::abs(value_of(end)) < 0x1p15))) {
    return end;
  }
  if (const Scalar mirrored = nearest_scalar(dtype_, -wanted);
      !is_outlier && value_of(mirrored) == -wanted && contains(mirrored)) {
    return mirrored;
  }
  const Scalar drawn = nearest_scalar(dtype_, ordinary(wanted == std::trunc(wanted), random));
  return scalar_at(dtype_, std::clamp(ordinal_of(drawn), lowest_, highest_));
}

/// From the part of the range that is nearest to zero.
AnyValue AllowedValues::ordinary(bool round, std::uint64_t random) const {
  const AnyValue nearest = std::clamp<AnyValue>(0, value_of(lowest()), value_of(highest()));
  const AnyValue low = std::max(value_of(lowest()), nearest - kOrdinary / 2);
  const AnyValue high = std::min(value_of(highest()), nearest + kOrdinary / 2);
  const AnyValue share = static_cast<double>(random >> 11) * 0x1p-53;
  constexpr int kLeastChoices = 3;
  for (int steps = 1; round && steps <= reference::kFinestGrid; steps *= 2) {
    // A zero would not show in a sum.
    const AnyValue first = std::ceil(low * steps) + (low == 0 && is_float(dtype_) ? 1 : 0);
    const AnyValue choices = std::floor(high * steps) - first + 1;
    if (choices >= kLeastChoices || !is_float(dtype_)) {
      return (first + std::floor(share * choices)) / steps;
    }
  }
  return low + share * (high - low);
}

void conform(HostTensor& tensor, const Contract& contract, std::uint64_t seed) {
  const AllowedValues allowed(tensor.dtype(), contract);
  if (allowed.is_everything()) return;
  constexpr std::int64_t kPiece = 256;
  const std::int64_t count = tensor.storage_elements();
#pragma omp parallel for if (count >= 1 << 18)
  for (std::int64_t first = 0; first < count; first += kPiece) {
    const std::int64_t end = std::min(first + kPiece, count);
    if (allowed.range_holds(tensor, first, end)) continue;
    for (std::int64_t i = first; i < end; ++i) {
      const Scalar value = tensor.stored(i);
      if (!allowed.contains(value))
        tensor.store(i, allowed.substitute(value, derive_seed(seed, i)));
    }
  }
  if (contract.unique) make_unique(tensor, allowed);
  if (contract.sorted) sort_rows(tensor);
}

std::optional<std::string> find_breach(const HostTensor& tensor, const Contract& contract) {
  const AllowedValues allowed(tensor.dtype(), contract);
  if (allowed.is_everything()) return std::nullopt;
  const auto describe = [&](std::int64_t i, std::string_view fault) {
    return fmt::format("element {} is {}, {}", format_list(unflatten(i, tensor.shape())),
                       to_string(tensor.get(i)), fault);
  };
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    if (!allowed.contains(tensor.get(i))) return describe(i, "which its declaration rules out");
    if (contract.sorted && i > 0 && i % tensor.shape().back() != 0 &&
        ordinal_of(tensor.get(i)) < ordinal_of(tensor.get(i - 1))) {
      return describe(i, "less than the one before it, but the input is declared sorted");
    }
  }
  if (!contract.unique) return std::nullopt;
  const auto elements = ranked(tensor);
  const auto twin = std::ranges::adjacent_find(elements, {}, [](auto e) { return e.first; });
  if (twin == elements.end()) return std::nullopt;
  return describe(twin->second, "as another one is, but the input is declared unique");
}

}  // namespace kw

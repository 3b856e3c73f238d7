#include "ops/type_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ir/dtype.h"
#include "kernwright/error.h"

namespace kw {
namespace {

struct Accepted {
  std::string_view description;
  bool floats = false;
  bool integers = false;
  bool boolean = false;
};

Accepted accepted(Takes takes) {
  switch (takes) {
    case Takes::floats:
      return {"floats", true, false, false};
    case Takes::integers:
      return {"integers", false, true, false};
    case Takes::numbers:
      return {"integers or floats", true, true, false};
    case Takes::integers_and_bool:
      return {"integers or bool", false, true, true};
    case Takes::numbers_and_bool:
    case Takes::anything:
      break;
  }
  return {"integers, floats or bool", true, true, true};
}

}  // namespace

void reject(const OpDef& op, std::string_view problem) {
  throw InputError(op.symbol.empty() ? fmt::format("'{}' {}", op.name, problem)
                                     : fmt::format("'{}' ({}) {}", op.symbol, op.name, problem));
}

void check_dtype(const OpDef& op, DType dtype, Takes takes) {
  if (is_fp8(dtype) && takes != Takes::anything) {
    reject(op, fmt::format("cannot compute on {}, which is for storage only; cast it first",
                           to_string(dtype)));
  }
  const Accepted rule = accepted(takes);
  if (is_float(dtype) ? rule.floats : is_integer(dtype) ? rule.integers : rule.boolean) return;
  reject(op,
         fmt::format("takes {}, but got {}; cast it first", rule.description, to_string(dtype)));
}

Shape broadcast_shape(const OpDef& op, std::span<const TensorType> operands) {
  Shape shape;
  for (const TensorType& operand : operands) {
    const Shape before = shape;
    if (shape.size() < operand.shape.size()) {
      shape.insert(shape.begin(), operand.shape.size() - shape.size(), 1);
    }
    auto extent = shape.end() - std::ssize(operand.shape);
    for (const std::int64_t other : operand.shape) {
      if (*extent == 1) *extent = other;
      if (other != 1 && other != *extent) {
        reject(op, fmt::format("cannot broadcast the shapes {} and {}: {} is not {}",
                               format_list(before), format_list(operand.shape), *extent, other));
      }
      ++extent;
    }
  }
  return shape;
}

TensorType common_type(const OpDef& op, std::span<const TensorType> operands, Takes takes) {
  for (const TensorType& condition : operands.first(op.first_value_operand)) {
    if (condition.dtype != DType::boolean) {
      reject(op, fmt::format("needs a bool condition, but got {}", to_string(condition)));
    }
  }
  const DType dtype = operands[op.first_value_operand].dtype;
  for (const TensorType& operand : operands.subspan(op.first_value_operand)) {
    if (operand.dtype != dtype) {
      reject(op, fmt::format("mixes {} and {}; cast one of them, as in cast(x, {})",
                             to_string(dtype), to_string(operand.dtype), to_string(dtype)));
    }
  }
  check_dtype(op, dtype, takes);
  return {dtype, broadcast_shape(op, operands)};
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::int64_t have, std::int64_t want) { return have == 1 || have == want; });
}

std::int64_t canonical_axis(const OpDef& op, std::int64_t axis, const TensorType& type) {
  const std::int64_t rank = std::ssize(type.shape);
  if (axis < -rank || axis >= rank) {
    reject(op, fmt::format("got axis {}, which is out of range for {} of rank {}", axis,
                           to_string(type), rank));
  }
  return axis < 0 ? axis + rank : axis;
}

std::int64_t canonical_single_axis(const OpDef& op, Attributes& attributes,
                                   const TensorType& type) {
  auto& axis = std::get<std::int64_t>(attributes.at("axis"));
  return axis = canonical_axis(op, axis, type);
}

DType sum_type(DType terms) {
  if (is_float(terms)) return terms;
  return is_unsigned_integer(terms) ? DType::u64 : DType::i64;
}

IntList canonical_axes(const OpDef& op, const IntList& axes, const TensorType& type) {
  IntList result;
  for (const std::int64_t given : axes) {
    const std::int64_t axis = canonical_axis(op, given, type);
    if (std::ranges::find(result, axis) != result.end()) {
      reject(op, fmt::format("got axis {} repeated in {}", axis, format_list(axes)));
    }
    result.push_back(axis);
  }
  return result;
}

const IntList& canonical_axis_attribute(const OpDef& op, Attributes& attributes,
                                        const TensorType& type) {
  IntList every_axis(type.shape.size());
  std::iota(every_axis.begin(), every_axis.end(), 0);
  IntList& axes = attribute_or(attributes, "axis", every_axis);
  axes = canonical_axes(op, axes, type);
  std::ranges::sort(axes);
  return axes;
}

void check_non_negative(const OpDef& op, Attributes& attributes, const char* name,
                        double fallback) {
  const double value = attribute_or(attributes, name, fallback);
  if (!std::isfinite(value) || value < 0) {
    reject(op, fmt::format("needs a finite '{}' that is not negative, but got {}", name,
                           format_attribute(value)));
  }
}

}  // namespace kw

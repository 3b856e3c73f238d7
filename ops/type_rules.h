#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ir/op_def.h"

// The parts that the ops' type rules share. Each throws InputError with the op's name and the
// cause.
namespace kw {

/// The dtypes that an op computes on. Only `anything` includes fp8, which is for storage and casts.
enum class Takes : std::uint8_t {
  floats,
  integers,
  numbers,
  integers_and_bool,
  numbers_and_bool,
  anything
};

[[noreturn]] void reject(const OpDef& op, std::string_view problem);

void check_dtype(const OpDef& op, DType dtype, Takes takes);

Shape broadcast_shape(const OpDef& op, std::span<const TensorType> operands);

/// The operands' common dtype and broadcast shape.
TensorType common_type(const OpDef& op, std::span<const TensorType> operands, Takes takes);

bool broadcasts_to(const Shape& from, const Shape& to);

/// `axis` counted from the front.
std::int64_t canonical_axis(const OpDef& op, std::int64_t axis, const TensorType& type);
/// Does so to the "axis" attribute, which is one integer.
std::int64_t canonical_single_axis(const OpDef& op, Attributes& attributes, const TensorType& type);

/// The dtype of a sum or a product.
DType sum_type(DType terms);

/// `shape` with any number of extents in place of one.
template <class List>
List with_axis_replaced(List shape, std::int64_t axis, const List& extents) {
  shape.insert(shape.erase(shape.begin() + axis), extents.begin(), extents.end());
  return shape;
}

/// Those of an operand of `matmul`: all but the last two.
template <class List>
List batch_axes(List shape) {
  shape.resize(shape.size() < 2 ? 0 : shape.size() - 2);
  return shape;
}

/// Each counted from the front, in the order given. None may repeat.
IntList canonical_axes(const OpDef& op, const IntList& axes, const TensorType& type);
/// Makes the "axis" attribute a sorted list, of all axes if it was left out.
const IntList& canonical_axis_attribute(const OpDef& op, Attributes& attributes,
                                        const TensorType& type);

/// The attribute's value, after setting it to `fallback` if it was left out.
template <class T>
T& attribute_or(Attributes& attributes, const char* name, const T& fallback) {
  return std::get<T>(attributes.try_emplace(name, fallback).first->second);
}

/// A real attribute that must be finite and not negative.
void check_non_negative(const OpDef& op, Attributes& attributes, const char* name, double fallback);

template <Takes takes>
TensorType same_type(const OpDef& op, std::span<const TensorType> operands, Attributes&) {
  return common_type(op, operands, takes);
}

template <Takes takes>
TensorType gives_bool(const OpDef& op, std::span<const TensorType> operands, Attributes&) {
  return {DType::boolean, common_type(op, operands, takes).shape};
}

}  // namespace kw

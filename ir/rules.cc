#include "ir/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "kernwright/error.h"
#include "support/suggest.h"

namespace kw {
namespace {

std::string_view describe_kind(AttributeKind kind) {
  switch (kind) {
    case AttributeKind::boolean:
      return "true or false";
    case AttributeKind::integer:
      return "an integer";
    case AttributeKind::real:
      return "a number";
    case AttributeKind::int_list:
      return "a list of integers";
    case AttributeKind::axes:
      return "an integer or a list of integers";
    case AttributeKind::dtype:
      return "a dtype";
    case AttributeKind::scalar:
      break;
  }
  return "a literal";
}

/// Puts `value` in the form that `kind` is stored in. False if it is of another kind.
bool coerce(Attribute& value, AttributeKind kind) {
  const auto* integer = std::get_if<std::int64_t>(&value);
  switch (kind) {
    case AttributeKind::boolean:
      return std::holds_alternative<bool>(value);
    case AttributeKind::integer:
      return integer != nullptr;
    case AttributeKind::real:
      if (integer != nullptr) value = static_cast<double>(*integer);
      return std::holds_alternative<double>(value);
    case AttributeKind::axes:
      if (integer != nullptr) value = IntList{*integer};
      [[fallthrough]];
    case AttributeKind::int_list:
      return std::holds_alternative<IntList>(value);
    case AttributeKind::dtype:
      return std::holds_alternative<DType>(value);
    case AttributeKind::scalar:
      break;
  }
  return std::holds_alternative<Scalar>(value);
}

void check_rank(std::size_t rank) {
  if (rank > kMaxRank) {
    throw InputError(fmt::format("rank {} is above the limit of {}", rank, kMaxRank));
  }
}

}  // namespace

bool is_name_start(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_name_part(char c) { return is_name_start(c) || (c >= '0' && c <= '9'); }

bool is_reserved_word(std::string_view word) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"return", "true", "false", "True", "False", "inf", "nan"});
  return std::ranges::find(kWords, word) != kWords.end();
}

void check_name(std::string_view name) {
  if (name.empty() || !is_name_start(name[0]) || !std::ranges::all_of(name, is_name_part)) {
    throw InputError(fmt::format(
        "'{}' is not a name: use ASCII letters, digits and '_', and no digit first", name));
  }
  if (is_reserved_word(name)) {
    throw InputError(fmt::format("'{}' is a reserved word and cannot be a name", name));
  }
}

void check_type(const TensorType& type) {
  check_rank(type.shape.size());
  std::int64_t count = 1;
  for (const std::int64_t extent : type.shape) {
    if (extent < 0) throw InputError(fmt::format("{} has a negative extent", to_string(type)));
    // An empty tensor's other extents count too: strides and reductions multiply them.
    if (extent > kMaxElements / count) {
      throw InputError(fmt::format("{} is too large: the limit is 2^56 elements", to_string(type)));
    }
    count *= std::max<std::int64_t>(extent, 1);
  }
}

void check_layout(const Shape& shape, const IntList& strides, std::int64_t offset) {
  if (strides.size() != shape.size()) {
    throw InputError(fmt::format("the shape {} needs one stride per dimension, but got {}",
                                 format_list(shape), format_list(strides)));
  }
  if (offset < 0) throw InputError(fmt::format("the offset {} is negative", offset));
  __int128 last = offset;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] < 0) {
      throw InputError(fmt::format(
          "the stride {} is negative; to reverse an axis, slice it with step=-1", strides[axis]));
    }
    last += static_cast<__int128>(strides[axis]) * std::max<std::int64_t>(shape[axis] - 1, 0);
    if (strides[axis] > kMaxElements) last = kMaxElements;
  }
  if (last >= kMaxElements) {
    throw InputError("the strides and offset reach past the limit of 2^56 elements");
  }
}

void check_operand_count(const OpDef& op, std::size_t count) {
  if (op.takes_list ? count == 0 : count != static_cast<std::size_t>(op.operand_count)) {
    throw InputError(fmt::format("'{}' takes {} operand{}, but got {}", op.name, op.operand_count,
                                 op.operand_count == 1 ? "" : "s", count));
  }
}

const AttributeDef& find_attribute_def(const OpDef& op, std::string_view name) {
  const auto found = std::ranges::find(op.attributes, name, &AttributeDef::name);
  if (found != op.attributes.end()) return *found;
  std::vector<std::string_view> names(op.attributes.size());
  std::ranges::transform(op.attributes, names.begin(), &AttributeDef::name);
  std::string hint = did_you_mean(name, names);
  if (hint.empty() && !names.empty()) hint = "; it takes " + join_names(names);
  throw InputError(fmt::format("'{}' has no attribute '{}'{}", op.name, name, hint));
}

TensorType infer_type(const OpDef& op, std::span<const TensorType> operands,
                      Attributes& attributes) {
  check_operand_count(op, operands.size());
  for (auto& [name, value] : attributes) {
    const AttributeKind kind = find_attribute_def(op, name).kind;
    if (!coerce(value, kind)) {
      throw InputError(fmt::format("'{}' of '{}' must be {}, but is {}", name, op.name,
                                   describe_kind(kind), format_attribute(value)));
    }
    if (kind == AttributeKind::int_list) check_rank(std::get<IntList>(value).size());
  }
  for (const AttributeDef& def : op.attributes) {
    if (def.required && !attributes.contains(def.name)) {
      throw InputError(
          fmt::format("'{}' needs '{}', {}", op.name, def.name, describe_kind(def.kind)));
    }
  }
  TensorType type = op.infer(op, operands, attributes);
  check_type(type);
  return type;
}

bool has_nested_axes(const Shape& shape, const IntList& strides) {
  if (element_count(shape) == 0) return true;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.emplace_back(strides[axis], shape[axis]);
  }
  std::ranges::sort(axes);
  std::int64_t last = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= last) return false;
    last += stride * (extent - 1);
  }
  return true;
}

}  // namespace kw

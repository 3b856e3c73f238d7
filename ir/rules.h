#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "ir/op_def.h"

// What a valid graph obeys. The graph builder enforces these rules and the verifier repeats them.
// Each check throws InputError with the cause, without a location.
namespace kw {

inline constexpr std::size_t kMaxRank = 16;
/// Leaves room in 64 bits for sizes in bytes and for sums of a few of them.
inline constexpr std::int64_t kMaxElements = std::int64_t{1} << 56;

bool is_name_start(char c);
bool is_name_part(char c);
/// `return` and the words that are literals.
bool is_reserved_word(std::string_view word);

/// A name must be one that a `.kw` file can spell.
void check_name(std::string_view name);
void check_type(const TensorType& type);
void check_layout(const Shape& shape, const IntList& strides, std::int64_t offset);
void check_operand_count(const OpDef& op, std::size_t count);

const AttributeDef& find_attribute_def(const OpDef& op, std::string_view name);

/// Checks a call against the op's signature and type rule, and makes `attributes` canonical.
TensorType infer_type(const OpDef& op, std::span<const TensorType> operands,
                      Attributes& attributes);

/// Whether each axis steps over all those of smaller stride, so that no two elements share memory.
bool has_nested_axes(const Shape& shape, const IntList& strides);

}  // namespace kw

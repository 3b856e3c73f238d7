#pragma once

#include <string_view>
#include <vector>

#include "ir/graph_builder.h"

namespace kw {

/// A node, with the arithmetic that the generator's own rewrites are written in.
class Formula {
 public:
  Formula(GraphBuilder& builder, NodeId id) : builder_(&builder), id_(id) {}

  NodeId id() const { return id_; }
  GraphBuilder& builder() const { return *builder_; }
  DType dtype() const { return builder_->node(id_).type.dtype; }
  Extents shape() const { return builder_->node(id_).extents(); }

  /// Applies an op, with this as its first operand. A composite is expanded.
  Formula apply(std::string_view op, const std::vector<Formula>& others = {},
                Attributes attributes = {}) const;

  /// Of this one's dtype.
  Formula number(const Extent& value) const;
  Formula filled(const Extents& shape, double value) const;
  Formula iota(const Extents& shape, std::int64_t axis) const;

  Formula cast(DType dtype) const;
  Formula reshape(const Extents& shape) const;
  Formula slice(const Extent& start, const Extent& stop, std::int64_t step = 1) const;
  /// With `value` after the elements of its last axis, up to `length`.
  Formula padded(std::int64_t length, Scalar value) const;
  Formula take(const Formula& indices, std::int64_t axis = 0) const;
  /// The `index_set` that fusion knows: no two indices are equal.
  Formula put(const Formula& indices, const Formula& values, std::int64_t axis = 0) const {
    return apply("index_set", {indices, values}, {{"axis", axis}});
  }
  /// Zeros of this one's shape, to which the values are added in any order. For u32 and u64.
  Formula tally(const Formula& indices, const Formula& values, std::int64_t axis = 0) const {
    return apply("tally", {indices, values}, {{"axis", axis}});
  }
  Formula sum(std::int64_t axis) const { return apply("sum", {}, {{"axis", axis}}); }
  /// The same elements, which a launch of their own stores under that name.
  Formula in_memory(const std::string& name) const;

  Formula operator+(const Formula& other) const { return apply("add", {other}); }
  Formula operator-(const Formula& other) const { return apply("subtract", {other}); }
  Formula operator*(const Formula& other) const { return apply("multiply", {other}); }
  Formula operator<(const Formula& other) const { return apply("less", {other}); }
  Formula operator&(const Formula& other) const { return apply("bitwise_and", {other}); }
  Formula equals(const Formula& other) const { return apply("equal", {other}); }
  Formula operator+(std::int64_t other) const { return *this + number(other); }
  Formula operator*(std::int64_t other) const { return *this * number(other); }
  Formula operator<(const Extent& other) const { return *this < number(other); }
  Formula operator>>(int bits) const { return apply("bitwise_right_shift", {number(bits)}); }
  /// `where`, with this as the condition.
  Formula selects(const Formula& yes, const Formula& no) const { return apply("where", {yes, no}); }

 private:
  GraphBuilder* builder_;
  NodeId id_;
};

/// The language's ops, and those of `Formula::tally` and `in_memory`.
const OpRegistry& generator_ops();
bool is_tally(const Node& node);
bool is_in_memory(const Node& node);

}  // namespace kw

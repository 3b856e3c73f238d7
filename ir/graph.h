#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/attribute.h"
#include "ir/diagnostic.h"
#include "ir/op_def.h"
#include "support/settings.h"

namespace kw {

/// The attributes that depend on sizes, by name. A single number is a list of one.
using Formulas = std::map<std::string, Extents, std::less<>>;

/// What a node is for all values of the sizes that bear on it.
struct SizedNode {
  Extents extents;
  /// As the user gave them, since the canonical form of one value may not suit another.
  Attributes written = {};
  Formulas formulas = {};
};

/// One op and the tensor that it yields. Its attributes are canonical:
///
///   reductions    axis (sorted list), keepdims; `var` adds correction (real)
///   reshape       shape            broadcast_to  shape          transpose  axes
///   slice         axis, start, stop, step: element i is the operand's start + i * step
///   full          shape, value, dtype            iota           shape, axis, dtype
///   cast          dtype
struct Node {
  const OpDef* op = nullptr;
  std::vector<NodeId> operands;
  Attributes attributes;
  TensorType type;
  /// The user's name for the value; empty for a subexpression.
  std::string name;
  SourceLocation location;
  /// Null if no size bears on it. Otherwise `type` and `attributes` hold for the sizes' `value`s
  /// alone, and the generator must not read numbers from them.
  std::shared_ptr<const SizedNode> sized = {};

  Extents extents() const { return sized ? sized->extents : to_extents(type.shape); }
  /// An attribute of integers as it was written, or one of a node without sizes. Empty if left out.
  Extents written(std::string_view attribute) const;

  template <std::same_as<OpCode>... Codes>
  bool is(Codes... codes) const {
    return ((op->code == codes) || ...);
  }

  /// The attribute must exist and hold a T.
  template <class T>
  const T& get(std::string_view attribute) const {
    return std::get<T>(find_attribute(attribute));
  }

 private:
  const Attribute& find_attribute(std::string_view attribute) const;
};

/// Both ends belong to it.
struct ValueRange {
  Scalar lowest;
  Scalar highest;
};

/// What every caller promises of an input. Its scalars have the input's dtype.
struct Contract {
  std::optional<ValueRange> range = {};
  /// Values that may occur beside those of the range.
  std::vector<Scalar> also = {};
  bool finite = false;
  /// No value occurs twice in the tensor.
  bool unique = false;
  /// Ascending along the last axis.
  bool sorted = false;
  /// Of its buffer, in bytes, for foreign code. 0 means 256, as cudaMalloc gives.
  int align = 0;
};

/// Element (i, j, ...) of an input is at `offset + i * strides[0] + j * strides[1] + ...` in its
/// buffer. Strides count elements and are never negative; there is one per dimension.
struct Input {
  NodeId node = 0;
  IntList strides;
  std::int64_t offset = 0;
  /// A number that each call passes. Its node has rank 0.
  bool by_value = false;
  Contract contract = {};
  /// The strides and the offset, if they were written and sizes bear on the input.
  std::optional<Extents> sized_strides = {};
  Extent sized_offset = 0;
  /// The two ends of `range=`, if a size bears on them.
  Extents sized_range = {};
};

/// Outputs are contiguous. Two may name one node, and that node may be an input.
struct Output {
  std::string name;
  NodeId node = 0;
  /// The index of the input that it is written over. Every op still reads that input's old value.
  std::optional<std::size_t> into = {};
};

struct Graph;
struct Implementation;

/// Somebody else's code for a graph with sizes, whose launches differ from value to value.
class SizedImplementation {
 public:
  virtual ~SizedImplementation() = default;
  /// For `graph`, in which each of `sizes` has its `value`.
  virtual std::shared_ptr<const Implementation> at(const Graph& graph,
                                                   std::span<const Size> sizes) const = 0;
  /// As `.kw` text, to follow the kernel.
  virtual std::string text() const = 0;
  /// The values that its file was read with.
  virtual Assignments params() const = 0;
};

/// A kernel's specification. Every node comes after its operands.
struct Graph {
  std::string name;
  std::vector<Node> nodes;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  /// Somebody else's code for it, which runs in place of ours. Usually null.
  std::shared_ptr<const Implementation> implementation = {};
  /// Those that it depends on, in the order that they first appear.
  std::vector<Size> sizes = {};
  /// Set if it has both sizes and an implementation.
  std::shared_ptr<const SizedImplementation> reimplement = {};
  /// A row's bits depend only on its own values, its length and the target.
  bool batch_invariant = false;
};

IntList contiguous_strides(const Shape& shape);

ViewLayout layout_of(const Graph& graph, const Input& input);

/// Elements from the start of an input's buffer to just past the last one that it views.
std::int64_t storage_elements(const Graph& graph, const Input& input);
Extent storage_extent(const Graph& graph, const Input& input);

}  // namespace kw

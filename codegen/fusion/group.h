#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "codegen/fusion/access.h"
#include "codegen/fusion/reducer.h"
#include "ir/op_code.h"
#include "ir/program.h"

namespace kw {

using ValueId = std::uint32_t;
/// An index into `Program::buffers`.
using BufferId = std::uint32_t;

/// One scalar at each point of a group's space. Views are gone: they live on in the accesses.
struct Value {
  struct Constant {
    Scalar scalar;
    auto operator<=>(const Constant&) const = default;
  };
  /// A number that follows from the sizes, as an i64.
  struct Count {
    Extent extent;
    bool operator==(const Count&) const = default;
    auto operator<=>(const Count& other) const { return key_order(extent, other.extent); }
  };
  /// An input that is passed by value.
  struct Argument {
    BufferId buffer;
    auto operator<=>(const Argument&) const = default;
  };
  struct Load {
    BufferId buffer;
    Access access;
    /// If set, its operand is the offset, and it gives zero where that is negative.
    std::optional<Indirection> indirection = {};
    /// It is a part of a concatenation. Where it is not chosen, it may lie outside its buffer.
    bool is_partial = false;

    bool is_plain() const { return !indirection && !is_partial; }
    auto operator<=>(const Load&) const = default;
  };
  /// The position that `access` gives, as an i64.
  struct Position {
    Access access;
    auto operator<=>(const Position&) const = default;
  };
  /// An elementwise op, or a cast.
  struct Apply {
    OpCode op;
    auto operator<=>(const Apply&) const = default;
  };
  /// Its first operand, for a store that goes where its second, an offset, says.
  struct Placed {
    Access access;
    Indirection indirection;
    /// It is added atomically to what is there.
    bool adds = false;
    auto operator<=>(const Placed&) const = default;
  };
  /// Reduces its operand along each row, up to each column.
  struct Scan {
    Reducer reducer;
    /// Where the blocks that share a row post their totals.
    std::optional<BufferId> board = {};
    auto operator<=>(const Scan&) const = default;
  };
  /// Reduces its operand along each row.
  struct State {
    Reducer reducer;
    /// It reduces down each column instead. Only stores may follow from it.
    bool across_rows;
    /// Its operands are the fields of partial states.
    bool merges_partials;
    /// Its two operands are the factors of each term.
    bool adds_products = false;
    auto operator<=>(const State&) const = default;
  };
  /// Reads a member of the state that is its operand.
  struct Result {
    std::string_view member;
    auto operator<=>(const Result&) const = default;
  };

  std::variant<Constant, Count, Argument, Load, Position, Apply, Placed, Scan, State, Result> node;
  DType dtype = DType::f32;
  std::vector<ValueId> operands = {};
  /// The user's name, if any. It is no part of the value's identity.
  std::string name = {};

  /// Null if it is of another kind.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&node);
  }
  template <class... Kinds>
  bool is() const {
    return (std::holds_alternative<Kinds>(node) || ...);
  }
  template <class... Codes>
  bool applies(Codes... codes) const {
    return is<Apply>() && ((as<Apply>()->op == codes) || ...);
  }

  /// Of a load, a position or a placed value; otherwise null.
  const Access* access() const;
  /// Of a load or a placed value that has one; otherwise null.
  const Indirection* indirection() const;

  // For a value that is known to be of the kind.
  const Load& load() const { return std::get<Load>(node); }
  const State& state() const { return std::get<State>(node); }
};

struct Store {
  BufferId buffer = 0;
  Access access;
  ValueId value = 0;
  /// Not zero for a partial state, which each part of a split reduction stores for itself.
  Extent part_stride = 0;
};

/// Work that one launch can do. Every value comes after its operands.
struct Group {
  std::vector<Dim> dims;
  std::vector<Value> values;
  std::vector<Store> stores;
  /// Why it is a launch of its own, for people.
  std::vector<std::string> notes;
  /// Its columns keep their logical order and grouping. The planner sets it.
  bool is_batch_invariant = false;

  Extent rows() const { return axis_extent(dims, false); }
  Extent columns() const { return axis_extent(dims, true); }

  /// The nodes of one kind, such as every `Value::Load`.
  template <class Kind>
  std::vector<Kind> all() const {
    std::vector<Kind> nodes;
    for (const Value& value : values) {
      if (value.is<Kind>()) nodes.push_back(*value.as<Kind>());
    }
    return nodes;
  }
};

/// Appends values, and finds the earlier one where a value would repeat it.
class ValueTable {
 public:
  ValueId add(Value value);
  ValueId constant(DType dtype, double value);
  ValueId count(DType dtype, const Extent& extent);
  ValueId load(BufferId buffer, DType dtype, Access access);
  /// For ops whose result has the type of their last operand.
  ValueId apply(OpCode op, std::vector<ValueId> operands);
  ValueId compare(OpCode op, ValueId left, ValueId right);
  ValueId cast(ValueId operand, DType dtype);
  ValueId state(Reducer reducer, ValueId terms, bool across_rows = false);
  ValueId result(ValueId state, std::string_view member, DType dtype);
  void name(ValueId id, const std::string& name);

  const Value& operator[](ValueId id) const { return values_[id]; }
  std::vector<Value> take() && { return std::move(values_); }

 private:
  struct ByIdentity {
    bool operator()(const Value& a, const Value& b) const;
  };
  std::vector<Value> values_;
  std::map<Value, ValueId, ByIdentity> ids_;
};

/// Gives a replacement for the old value `id`, or nothing to keep it. `renamed` holds the new ids
/// of the values before it.
using ValueRewriter = std::function<std::optional<ValueId>(ValueId id, ValueTable& table,
                                                           const std::vector<ValueId>& renamed)>;

/// Copies a group through `rewriter`, without the values that no store needs.
Group rewrite_values(const Group& group, const ValueRewriter& rewriter);
Group without_dead_values(Group group);

/// Calls `visit` on the access of each load, position and store.
void for_each_access(Group& group, const std::function<void(Access&)>& visit);

/// With each extent and stride at its hint, for estimates of speed.
Group at_hints(Group group);

/// Null unless the store scatters.
const Indirection* indirection_of(const Store& store, const Group& group);

bool adds_atomically(const Store& store, const Group& group);

/// Stores zeros in buffers that are all like `each`.
Group clearing_of(const std::vector<BufferId>& buffers, const Buffer& each, std::string note);

/// The boards of its scans, which it both reads and writes.
std::vector<BufferId> boards_of(const Group& group);

/// Where and when a value exists.
struct ValuePlace {
  bool varies_by_row = false;
  bool varies_by_column = false;
  /// How many rounds of row reductions come before it. A state counts its own round.
  int stage = 0;
  /// It is, or follows from, a state that reduces across rows.
  bool after_rows = false;
};

std::vector<ValuePlace> place_values(const Group& group);

}  // namespace kw

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/fusion/access.h"
#include "codegen/fusion/reducer.h"
#include "ir/op_def.h"
#include "ir/program.h"

namespace kw {

using ValueId = std::uint32_t;
/// An index into `Program::buffers`.
using BufferId = std::uint32_t;

enum class ValueKind : std::uint8_t {
  constant,
  /// The input `buffer`, which is passed by value.
  argument,
  load,
  /// The position that `access` gives, as an i64.
  position,
  apply,
  cast,
  /// Reduces its operand along each row.
  state,
  /// Reads `member` of the state that is its operand.
  result,
};

/// One scalar at each point of a group's space. Views are gone: they live on in the accesses.
struct Value {
  ValueKind kind = ValueKind::constant;
  DType dtype = DType::f32;
  std::vector<ValueId> operands = {};
  Scalar constant = {};
  BufferId buffer = 0;
  Access access = {};
  const OpDef* op = nullptr;
  Reducer reducer = {};
  /// The state reduces down each column instead. Only stores may follow from it.
  bool across_rows = false;
  /// The state's operands are the fields of partial states.
  bool merges_partials = false;
  std::string_view member = {};
  /// The user's name, if any. It is no part of the value's identity.
  std::string name = {};
};

struct Store {
  BufferId buffer = 0;
  Access access;
  ValueId value = 0;
  /// Not zero for a partial state, which each part of a split reduction stores for itself.
  std::int64_t part_stride = 0;
};

/// Work that one launch can do. Every value comes after its operands.
struct Group {
  std::vector<Dim> dims;
  std::vector<Value> values;
  std::vector<Store> stores;
  /// Why it is a launch of its own, for people.
  std::vector<std::string> notes;

  std::int64_t rows() const { return axis_extent(dims, false); }
  std::int64_t columns() const { return axis_extent(dims, true); }
};

/// Appends values, and finds the earlier one where a value would repeat it.
class ValueTable {
 public:
  ValueId add(Value value);
  ValueId constant(DType dtype, double value);
  ValueId load(BufferId buffer, DType dtype, Access access);
  /// For ops whose result has the type of their last operand.
  ValueId apply(std::string_view op, std::vector<ValueId> operands);
  ValueId compare(std::string_view op, ValueId left, ValueId right);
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

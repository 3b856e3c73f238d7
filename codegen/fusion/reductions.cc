#include "codegen/fusion/reductions.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/dtype.h"
#include "support/check.h"

namespace kw {
namespace {

// States move between lanes in 32-bit words.
DType ordered_type(DType dtype) {
  if (is_float(dtype)) return compute_type(dtype);
  return size_of(dtype) < 4 ? DType::i32 : dtype;
}

// Unsigned arithmetic wraps to the same bits as signed, and its overflow is defined.
DType accumulator_type(DType dtype) { return is_float(dtype) ? compute_type(dtype) : DType::u64; }

ValueId over_degrees_of_freedom(ValueTable& table, const Node& node, ValueId squares,
                                const Extent& length) {
  if (!length.is_fixed()) {
    const double correction = node.get<double>("correction");
    const DType dtype = table[squares].dtype;
    if (correction == std::floor(correction) && correction <= static_cast<double>(length.least())) {
      const Extent freedom = length - static_cast<std::int64_t>(correction);
      return table.apply(OpCode::divide, {squares, table.count(dtype, freedom)});
    }
    const ValueId count = table.count(DType::f64, length);
    const ValueId freedom =
        table.apply(OpCode::subtract, {count, table.constant(DType::f64, correction)});
    const ValueId natural = table.apply(OpCode::maximum, {freedom, table.constant(DType::f64, 0)});
    return table.apply(OpCode::divide, {squares, table.cast(natural, dtype)});
  }
  const double freedom = static_cast<double>(length) - node.get<double>("correction");
  return table.apply(OpCode::divide,
                     {squares, table.constant(table[squares].dtype, std::max(freedom, 0.0))});
}

ValueId fold_as_tree(ValueTable& table, OpCode op, std::vector<ValueId> terms) {
  for (std::size_t step = 1; step < terms.size(); step *= 2) {
    for (std::size_t i = 0; i + step < terms.size(); i += 2 * step) {
      terms[i] = table.apply(op, {terms[i], terms[i + step]});
    }
  }
  return terms[0];
}

ValueId reduce_in_working_type(ValueTable& table, const Node& node, ValueId terms,
                               const Extent& length, bool across_rows) {
  const DType ordered = ordered_type(table[terms].dtype);
  const DType accumulator = accumulator_type(table[terms].dtype);
  const auto read = [&](ReducerKind kind, DType dtype, std::string_view member) {
    return table.result(table.state({kind, dtype}, terms, across_rows), member, dtype);
  };
  switch (node.op->code) {
    case OpCode::sum:
      return read(ReducerKind::sum, accumulator, "value");
    case OpCode::prod:
      return read(ReducerKind::prod, accumulator, "value");
    case OpCode::max:
      return read(ReducerKind::max, ordered, "value");
    case OpCode::min:
      return read(ReducerKind::min, ordered, "value");
    case OpCode::logsumexp:
      return read(ReducerKind::exp_sum, accumulator, "log_total");
    case OpCode::any:
    case OpCode::all:
      terms = table.cast(terms, DType::boolean);
      return read(node.is(OpCode::any) ? ReducerKind::max : ReducerKind::min, DType::i32, "value");
    case OpCode::mean:
      return table.apply(OpCode::divide, {read(ReducerKind::sum, accumulator, "value"),
                                          table.count(accumulator, length)});
    case OpCode::var:
      return over_degrees_of_freedom(table, node,
                                     read(ReducerKind::moments, accumulator, "squares"), length);
    case OpCode::argmax:
    case OpCode::argmin: {
      const DType index =
          length.most() < std::numeric_limits<std::int32_t>::max() ? DType::i32 : DType::i64;
      const ReducerKind kind = node.is(OpCode::argmax) ? ReducerKind::argmax : ReducerKind::argmin;
      return table.result(table.state({kind, ordered, index}, terms, across_rows), "index", index);
    }
    default:
      internal_error("every reduction has a state");
  }
}

}  // namespace

Extent reduction_length(const Graph& graph, const Node& node) {
  const Extents shape = graph.nodes[node.operands[0]].extents();
  Extent length = 1;
  for (const std::int64_t axis : node.get<IntList>("axis")) length *= shape[axis];
  return length;
}

bool reads_terms(const Graph& graph, const Node& node) {
  return reduction_length(graph, node).most() > (node.is(OpCode::argmax, OpCode::argmin) ? 1 : 0);
}

bool can_unroll(const Graph& graph, const Node& node, std::int64_t longest) {
  if (!node.is(OpCode::sum, OpCode::mean, OpCode::var, OpCode::prod, OpCode::max, OpCode::min))
    return false;
  const Extent length = reduction_length(graph, node);
  return length.is_fixed() && length > 1 && length <= longest;
}

ValueId reduce_unrolled(ValueTable& table, const Node& node, std::vector<ValueId> terms) {
  const bool orders = node.is(OpCode::max, OpCode::min);
  const DType dtype = (orders ? ordered_type : accumulator_type)(table[terms[0]].dtype);
  const OpCode op = orders ? (node.is(OpCode::max) ? OpCode::maximum : OpCode::minimum)
                           : (node.is(OpCode::prod) ? OpCode::multiply : OpCode::add);
  for (ValueId& term : terms) term = table.cast(term, dtype);
  ValueId result = fold_as_tree(table, op, terms);
  const auto length = std::ssize(terms);
  if (node.is(OpCode::mean, OpCode::var))
    result = table.apply(OpCode::divide, {result, table.count(dtype, length)});
  if (node.is(OpCode::var)) {
    for (ValueId& term : terms) {
      const ValueId deviation = table.apply(OpCode::subtract, {term, result});
      term = table.apply(OpCode::multiply, {deviation, deviation});
    }
    result = over_degrees_of_freedom(table, node, fold_as_tree(table, op, terms), length);
  }
  return table.cast(result, node.type.dtype);
}

ValueId reduce_nothing(ValueTable& table, const Node& node) {
  double value = 0;
  if (node.is(OpCode::prod, OpCode::all)) value = 1;
  if (node.is(OpCode::mean, OpCode::var)) value = std::numeric_limits<double>::quiet_NaN();
  if (node.is(OpCode::logsumexp)) value = -std::numeric_limits<double>::infinity();
  return table.constant(node.type.dtype, value);
}

ValueId reduce_one(ValueTable& table, const Node& node, ValueId term) {
  if (node.is(OpCode::var)) {
    // Zero, or NaN for a term that is not finite.
    const ValueId wide = table.cast(term, compute_type(node.type.dtype));
    term = over_degrees_of_freedom(table, node, table.apply(OpCode::subtract, {wide, wide}), 1);
  }
  return table.cast(term, node.type.dtype);
}

ValueId reduce_up_to_each(ValueTable& table, const Node& node, ValueId terms) {
  const bool orders = node.is(OpCode::cumulative_max);
  const Reducer reducer{orders                            ? ReducerKind::max
                        : node.is(OpCode::cumulative_sum) ? ReducerKind::sum
                                                          : ReducerKind::prod,
                        (orders ? ordered_type : accumulator_type)(table[terms].dtype)};
  const ValueId wide = table.cast(terms, reducer.dtype);
  return table.cast(table.add({Value::Scan{reducer}, reducer.dtype, {wide}}), node.type.dtype);
}

ValueId select_largest(ValueTable& table, const Node& node, ValueId terms) {
  const Reducer reducer{.kind = ReducerKind::top,
                        .dtype = ordered_type(table[terms].dtype),
                        .k = static_cast<int>(node.get<std::int64_t>("k"))};
  return table.result(table.state(reducer, terms),
                      node.is(OpCode::top_k_values) ? "value" : "index", node.type.dtype);
}

ValueId reduce_many(ValueTable& table, const Node& node, ValueId terms, const Extent& length,
                    bool across_rows) {
  return table.cast(reduce_in_working_type(table, node, terms, length, across_rows),
                    node.type.dtype);
}

}  // namespace kw

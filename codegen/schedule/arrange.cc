// Loop order. A group's dimensions come from fusion in logical order. This pass sorts the row
// dimensions, and the column dimensions, by the strides of the access that moves the most, so that
// counting through them walks through memory.

#include "codegen/schedule/arrange.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>

#include "codegen/schedule/domain.h"

namespace kw {
namespace {

/// Shorter rows would leave a block's threads idle, so they are run together as one, unless
/// they share an operand.
constexpr std::int64_t kMinElementwiseRow = 1024;
/// In a narrower transpose the cache already serves neighbouring lanes from one line.
constexpr std::int64_t kMinTransposedRun = 16;

bool reduces(const Group& group) {
  return std::ranges::any_of(group.values, &Value::is<Value::State, Value::Scan>);
}

/// An argmax gives the column's number, and a scan goes through the columns in their order.
bool counts_columns(const Group& group) {
  return std::ranges::any_of(group.values, [](const Value& value) {
    return value.is<Value::Scan>() ||
           (value.is<Value::State>() && value.state().reducer.tracks_index());
  });
}

/// The loads and then the stores, with the sizes of their elements.
std::vector<std::pair<const Access*, int>> transfers_of(const Group& group) {
  std::vector<std::pair<const Access*, int>> transfers;
  for (const Value& value : group.values) {
    if (value.is<Value::Load>()) transfers.emplace_back(value.access(), size_of(value.dtype));
  }
  for (const Store& store : group.stores) {
    transfers.emplace_back(&store.access, size_of(group.values[store.value].dtype));
  }
  return transfers;
}

void reorder(Group& group, const std::vector<std::size_t>& order) {
  group.dims = permuted(group.dims, order);
  for_each_access(group, [&](Access& access) { access.strides = permuted(access.strides, order); });
}

/// The order in which dimension `from` has moved inwards to `to`.
std::vector<std::size_t> order_with(const Group& group, std::size_t from, std::size_t to) {
  std::vector<std::size_t> order(group.dims.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + from, order.begin() + from + 1, order.begin() + to + 1);
  return order;
}

/// The first of the innermost dimensions that every access walks through with one stride.
std::size_t start_of_inner_run(Group& group) {
  std::size_t start = 0;
  for_each_access(group, [&](const Access& access) {
    for (std::size_t d = start + 1; d < group.dims.size(); ++d) {
      if (access.strides[d - 1] != access.strides[d] * group.dims[d].extent) start = d;
    }
  });
  return start;
}

/// Makes the row dimension innermost along which some access is then transposed, if there is one.
bool bring_transposed_rows_in(Group& group) {
  const auto rows = std::ranges::count(group.dims, false, &Dim::is_column);
  for (const auto& [access, bytes] : transfers_of(group)) {
    std::vector<std::size_t> closest = memory_order(*access);
    std::erase_if(
        closest, [&](std::size_t d) { return group.dims[d].is_column || access->strides[d] == 0; });
    if (closest.empty()) continue;
    const std::vector<std::size_t> order = order_with(group, closest.back(), rows - 1);
    const Access moved{permuted(access->strides, order), access->offset};
    if (!Footprint(moved, permuted(group.dims, order)).is_transposed()) continue;
    reorder(group, order);
    return true;
  }
  return false;
}

bool has_column_operand(const Group& group) {
  return std::ranges::any_of(group.all<Value::Load>(), [&](const Value::Load& load) {
    return varies_along(load.access, group.dims, true) &&
           !varies_along(load.access, group.dims, false);
  });
}

void divide_elementwise(Group& group) {
  if (group.dims.empty()) return;
  const std::size_t start = start_of_inner_run(group);
  for (std::size_t d = 0; d < group.dims.size(); ++d) group.dims[d].is_column = d >= start;

  const std::int64_t columns = group.columns().hint();
  if (columns >= kMinTransposedRun && bring_transposed_rows_in(group)) return;
  if (columns < kMinElementwiseRow && !has_column_operand(group)) {
    for (Dim& dim : group.dims) dim.is_column = true;
  }
}

}  // namespace

const Access& leading_access(const Group& group) {
  auto transfers = transfers_of(group);
  if (!reduces(group)) {
    std::ranges::rotate(transfers, transfers.end() - std::ssize(group.stores));
  }
  const auto size = [&](const Access* access) {
    return distinct_elements(*access, group.dims).hint();
  };
  // The bytes that lie next to each other along each dimension.
  std::vector<std::int64_t> contiguous(group.dims.size() + 1);
  const auto unit_dim = [](const Access* access) {
    return std::ranges::find(access->strides, Extent(1)) - access->strides.begin();
  };
  for (const auto& [access, bytes] : transfers)
    contiguous[unit_dim(access)] += size(access) * bytes;
  contiguous.back() = 0;
  return *std::ranges::max(transfers, {}, [&](const auto& transfer) {
            return std::pair(size(transfer.first), contiguous[unit_dim(transfer.first)]);
          }).first;
}

Group arrange(Group group) {
  const bool is_elementwise = !reduces(group);
  if (is_elementwise) {
    for (Dim& dim : group.dims) dim.is_column = false;
  }
  const bool keeps_columns = group.is_batch_invariant || counts_columns(group);
  const IntList strides = hints_of(leading_access(group).strides);
  // Columns that repeat the leading access go inside it, as the nibbles of a byte do, unless
  // another access has them outside.
  const auto is_inner_repeat = [&](std::size_t d) {
    return group.dims[d].is_column &&
           std::ranges::all_of(transfers_of(group), [&](const auto& transfer) {
             return std::abs(transfer.first->strides[d].hint()) <= 1;
           });
  };
  std::vector<std::size_t> order(group.dims.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t d) {
    const bool is_column = group.dims[d].is_column;
    const bool outermost = (strides[d] == 0 && !is_inner_repeat(d)) || (is_column && keeps_columns);
    return std::tuple(is_column, !group.dims[d].is_batch,
                      outermost ? std::numeric_limits<std::int64_t>::min() : -std::abs(strides[d]),
                      d);
  });
  reorder(group, order);
  if (is_elementwise) divide_elementwise(group);
  return group;
}

bool set_columns(Group& group, std::int64_t columns) {
  if (reduces(group)) return false;
  std::int64_t inner = 1;
  for (Dim& dim : std::views::reverse(group.dims)) {
    dim.is_column = inner < columns;
    if (dim.is_column) inner *= dim.extent.hint();
  }
  bring_transposed_rows_in(group);
  return inner == columns;
}

bool factor_reduction(Group& group, Factor factor) {
  const std::size_t start = start_of_inner_run(group);
  if (start == 0 || !group.dims[start - 1].is_column) return false;
  if (counts_columns(group) ||
      std::ranges::any_of(group.all<Value::State>(), &Value::State::across_rows)) {
    return false;
  }
  std::vector<Dim> dims = group.dims;
  for (std::size_t d = 0; d < dims.size(); ++d) {
    if (dims[d].is_column && (d >= start) == (factor == Factor::inner))
      dims[d] = {dims[d].extent, false, true};
  }
  if (std::ranges::any_of(group.stores, [&](const Store& store) {
        return varies_along(store.access, group.dims, true) !=
               varies_along(store.access, dims, true);
      })) {
    return false;
  }
  group.dims = std::move(dims);
  group = arrange(std::move(group));
  return true;
}

std::vector<std::size_t> shared_dims(const Group& group) {
  std::vector<std::int64_t> bytes(group.dims.size());
  for (const Value& value : group.values) {
    if (!value.is<Value::Load>() || !varies_along(*value.access(), group.dims, true)) continue;
    for (std::size_t d = 0; d < bytes.size(); ++d) {
      if (group.dims[d].is_column || value.access()->strides[d] != 0) continue;
      bytes[d] += distinct_elements(*value.access(), group.dims).hint() * size_of(value.dtype);
    }
  }
  std::vector<std::size_t> shared;
  for (std::size_t d = bytes.size(); d-- > 0;) {
    if (bytes[d] > 0) shared.push_back(d);
  }
  // Of equals the innermost first, which needs no change of order.
  std::ranges::sort(shared, std::greater(), [&](std::size_t d) { return std::pair(bytes[d], d); });
  return shared;
}

// A thread's rows are the innermost of the space, so each dimension that they span is cut in two,
// and its inner part moves there. A thread then holds a small matrix of states, and loads an
// operand for each of its lines. Where lanes run along the rows, they and their vectors keep to the
// dimension that was innermost.
bool share_rows(Group& group, const Schedule& schedule) {
  const std::vector<std::size_t> shared = shared_dims(group);
  if (shared.empty() || !is_multiple(group.dims[shared[0]].extent, schedule.share) ||
      schedule.row_unroll % schedule.share != 0 || group.dims[0].is_batch) {
    return false;
  }
  const auto rows =
      static_cast<std::size_t>(std::ranges::count(group.dims, false, &Dim::is_column));
  const std::size_t first = shared[0];
  if (rows == 1 || (first == rows - 1 && group.dims[first].extent == schedule.share)) return true;

  const std::size_t innermost = first == rows - 1 ? rows - 2 : rows - 1;
  const bool along_rows = schedule.lanes == Lanes::rows;
  const std::int64_t others = schedule.row_unroll / schedule.share;
  const auto second = std::ranges::find_if(shared, [&](std::size_t d) {
    return d != first && (!along_rows || d != innermost) && others > 1 &&
           is_multiple(group.dims[d].extent, others);
  });
  std::vector<std::pair<std::size_t, std::int64_t>> parts = {{first, schedule.share}};
  if (second != shared.end()) {
    parts.insert(parts.begin(), {*second, others});
  } else if (!along_rows) {
    parts.insert(parts.begin(), {innermost, others});
  }
  if (along_rows) parts.emplace_back(innermost, schedule.vector);

  // Ranks: the dimensions that stay whole, the outer parts, the inner parts, the columns.
  const auto count = std::ssize(parts);
  IntList ranks(group.dims.size(), 2 * count + 1);
  std::fill_n(ranks.begin(), rows, 0);
  for (std::size_t d = rows; d-- > 0;) {
    const auto part = std::ranges::find(parts, d, [](const auto& entry) { return entry.first; });
    if (part == parts.end()) continue;
    const DimSplit split{d, std::gcd(part->second, known_divisor(group.dims[d].extent))};
    split_dim(group.dims, split);
    for_each_access(group, [&](Access& access) { split_dim(access, split); });
    ranks[d] = 1 + (part - parts.begin());
    ranks.insert(ranks.begin() + d + 1, ranks[d] + count);
  }
  std::vector<std::size_t> order(group.dims.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t d) { return std::pair(ranks[d], d); });
  std::erase_if(order, [&](std::size_t d) { return group.dims[d].extent == 1; });
  reorder(group, order);
  return true;
}

}  // namespace kw

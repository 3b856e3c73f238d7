// Loop order. A group's dimensions come from fusion in logical order. This pass sorts the row
// dimensions, and the column dimensions, by the strides of the access that moves the most, so that
// counting through them walks through memory.

#include "codegen/schedule/arrange.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <optional>
#include <ranges>
#include <tuple>
#include <utility>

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

/// An outer dimension along which some access is contiguous, though not along the innermost.
std::optional<std::size_t> transposed_dim(const Group& group, std::size_t inner_start) {
  for (const auto& [access, bytes] : transfers_of(group)) {
    if (std::abs(access->strides.back().hint()) <= 1) continue;
    for (std::size_t d = 0; d < inner_start; ++d) {
      if (access->strides[d] == 1) return d;
    }
  }
  return {};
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

  const auto transposed = transposed_dim(group, start);
  if (transposed && group.columns().hint() >= kMinTransposedRun) {
    std::vector<std::size_t> order(group.dims.size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + *transposed, order.begin() + *transposed + 1,
                order.begin() + start);
    reorder(group, order);
  } else if (group.columns().hint() < kMinElementwiseRow && !has_column_operand(group)) {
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
  const bool keeps_columns = counts_columns(group);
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
    return std::tuple(
        is_column, outermost ? std::numeric_limits<std::int64_t>::min() : -std::abs(strides[d]), d);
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

std::optional<std::size_t> shared_dim(const Group& group) {
  std::vector<std::int64_t> bytes(group.dims.size());
  for (const Value& value : group.values) {
    if (!value.is<Value::Load>() || !varies_along(*value.access(), group.dims, true)) continue;
    for (std::size_t d = 0; d < bytes.size(); ++d) {
      if (group.dims[d].is_column || value.access()->strides[d] != 0) continue;
      bytes[d] += distinct_elements(*value.access(), group.dims).hint() * size_of(value.dtype);
    }
  }
  // Of equals the innermost, which needs no change of order.
  const auto most = std::max_element(bytes.rbegin(), bytes.rend());
  if (most == bytes.rend() || *most == 0) return {};
  return bytes.rend() - most - 1;
}

bool share_rows(Group& group, const Schedule& schedule) {
  const std::optional<std::size_t> shared = shared_dim(group);
  if (!shared || !is_multiple(group.dims[*shared].extent, schedule.share) ||
      schedule.row_unroll % schedule.share != 0) {
    return false;
  }
  const auto rows =
      static_cast<std::size_t>(std::ranges::count(group.dims, false, &Dim::is_column));
  if (rows == 1 || (*shared == rows - 1 && group.dims[*shared].extent == schedule.share))
    return true;

  // The innermost row dimensions become `other` and `shared`, and each is cut in two.
  std::vector<std::size_t> order(group.dims.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + *shared, order.begin() + *shared + 1, order.begin() + rows);
  reorder(group, order);
  const std::size_t other = rows - 2;
  const bool along_rows = schedule.lanes == Lanes::rows;
  const std::int64_t wanted = along_rows ? schedule.vector : schedule.row_unroll / schedule.share;
  for (const DimSplit& split :
       {DimSplit{other + 1, schedule.share},
        DimSplit{other, std::gcd(wanted, known_divisor(group.dims[other].extent))}}) {
    split_dim(group.dims, split);
    for_each_access(group, [&](Access& access) { split_dim(access, split); });
  }
  order.resize(group.dims.size());
  std::iota(order.begin(), order.end(), 0);
  // Where lanes run along the rows, they and their vectors keep to `other`.
  const std::array inner = along_rows ? std::array{2, 0, 3, 1} : std::array{0, 2, 1, 3};
  for (std::size_t i = 0; i < inner.size(); ++i) order[other + i] = other + inner[i];
  std::erase_if(order, [&](std::size_t d) { return group.dims[d].extent == 1; });
  reorder(group, order);
  return true;
}

}  // namespace kw

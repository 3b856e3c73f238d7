// Merging of sibling groups. Their dimensions are split until the extents agree, and the roots of
// both are traced again in the one frame. If one reduces only dimensions that the other keeps,
// its states become states of columns.

#include "codegen/fusion/merge.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <utility>

namespace kw {
namespace {

constexpr std::size_t kMaxRoots = 32;
// A state per column must stay in a block's registers, and there must be enough rows for the
// partial states of all blocks to be small beside the input.
constexpr std::int64_t kMaxColumnStateBytes = 64 * 1024;
constexpr std::int64_t kMinRowsToReduceAcross = 2048;
constexpr std::int64_t kMinRowsOfBatch = 32;
// A block that reads shorter runs wastes much of each line.
constexpr std::int64_t kMinRunOfBatch = 128;

/// The largest load of `group` from a buffer that `other` loads too.
std::optional<Value::Load> shared_load(const Group& group, const Group& other) {
  const std::vector<Value::Load> others = other.all<Value::Load>();
  std::vector<Value::Load> loads = group.all<Value::Load>();
  std::erase_if(loads, [&](const Value::Load& load) {
    return std::ranges::count(others, load.buffer, &Value::Load::buffer) == 0;
  });
  if (loads.empty()) return {};
  return std::ranges::max(loads, {}, [&](const Value::Load& load) {
    return distinct_elements(load.access, group.dims).hint();
  });
}

/// A frame can run in any order that leaves its columns in theirs. In that of a shared load, a
/// tensor and its transpose come to read the same elements.
Frame in_order_of(const Value::Load& load, Frame frame) {
  const std::vector<std::size_t> order = memory_order(load.access);
  auto columns = order | std::views::filter([&](std::size_t d) { return frame.dims[d].is_column; });
  if (std::ranges::is_sorted(columns) && std::ranges::count(load.access.strides, Extent(0)) == 0)
    frame.reorder(order);
  return frame;
}

/// Splits dimensions until both frames have the same extents.
bool align(Frame& a, Frame& b) {
  for (std::size_t done = 0; done < a.dims.size() || done < b.dims.size(); ++done) {
    if (done == a.dims.size() || done == b.dims.size()) return false;
    Frame* wider = &a;
    Frame* narrower = &b;
    const auto next = [done](const Frame* frame) { return frame->dims.size() - 1 - done; };
    if (a.dims[next(&a)].extent.hint() < b.dims[next(&b)].extent.hint()) std::swap(wider, narrower);
    const Extent whole = wider->dims[next(wider)].extent;
    const Extent inner = narrower->dims[next(narrower)].extent;
    if (divide_terms(whole, inner).second != 0) return false;
    if (whole != inner) wider->split({next(wider), inner});
  }
  return true;
}

/// Whether a group is nothing but reductions with one number of state, and their epilogues.
bool is_simple_reduction(const Group& group) {
  const std::vector<ValuePlace> places = place_values(group);
  for (ValueId id = 0; id < places.size(); ++id) {
    const Value& value = group.values[id];
    if (places[id].stage > 1) return false;
    if (value.is<Value::State>() && value.state().reducer.fields().size() > 1) return false;
  }
  return std::ranges::none_of(group.stores, [&](const Store& store) {
    return varies_along(store.access, group.dims, true);
  });
}

/// What neither the rows' reductions nor the rider's run along is a batch. False if both run along
/// some dimension, or the rows are strided.
bool mark_batches(std::vector<Dim>& dims, std::span<const Dim> rider) {
  for (std::size_t d = 0; d < dims.size(); ++d) {
    if (dims[d].is_column && rider[d].is_column) return false;
    dims[d].is_batch = !dims[d].is_column && !rider[d].is_column;
  }
  return dims.back().is_column;
}

/// How many elements of one batch follow each other.
std::int64_t run_of_batch(std::span<const Dim> dims) {
  std::int64_t run = 1;
  for (const Dim& dim : dims) run = dim.is_batch ? 1 : run * dim.extent.hint();
  return run;
}

bool suits_column_states(const Group& group) {
  std::int64_t bytes = 0;
  for (const Value::State& state : group.all<Value::State>()) {
    if (state.across_rows) bytes += state.reducer.bytes();
  }
  const Extent terms = axis_extent(with_batches_as_columns(group.dims), false);
  const bool suits_batches =
      terms == group.rows() || (group.rows().is_fixed() && terms.hint() >= kMinRowsOfBatch &&
                                run_of_batch(group.dims) >= kMinRunOfBatch);
  // What follows a state of columns waits for the launch that merges them, which has no rows.
  const std::vector<ValuePlace> places = place_values(group);
  const auto follows_columns = [&](const Value& value) {
    return value.is<Value::State>() && places[value.operands[0]].after_rows;
  };
  const auto is_stored_per_row = [&](const Store& store) {
    return places[store.value].after_rows &&
           varies_along(store.access, with_batches_as_columns(group.dims), false);
  };
  return bytes * group.columns().most() <= kMaxColumnStateBytes &&
         group.rows().hint() >= kMinRowsToReduceAcross && suits_batches &&
         std::ranges::none_of(group.values, follows_columns) &&
         std::ranges::none_of(group.stores, is_stored_per_row);
}

std::optional<FramedGroup> merge_frames(const CutGraph& source, const FramedGroup& first,
                                        const FramedGroup& second, Frame frame, Frame other) {
  if (!align(frame, other)) return {};

  if (first.group.columns() == 1) {
    frame.dims = other.dims;
  } else if (second.group.columns() != 1 &&
             !std::ranges::equal(frame.dims, other.dims, {}, &Dim::is_column, &Dim::is_column)) {
    // Rows run along the innermost dimension, and the other group rides across them.
    const bool second_rides = frame.dims.back().is_column;
    if (!source.may_reduce_across_rows ||
        !is_simple_reduction(second_rides ? second.group : first.group)) {
      return {};
    }
    if (!second_rides) std::swap(frame.dims, other.dims);
    if (!mark_batches(frame.dims, other.dims)) return {};
    frame.reduces_across_rows = true;
  }
  frame.roots.insert(frame.roots.end(), other.roots.begin(), other.roots.end());

  auto outcome = trace(source, frame);
  auto* group = std::get_if<Group>(&outcome);
  if (group == nullptr || (frame.reduces_across_rows && !suits_column_states(*group))) return {};
  const auto loads = [](const Group& of) { return of.all<Value::Load>().size(); };
  if (loads(*group) >= loads(first.group) + loads(second.group)) return {};
  group->notes = first.group.notes;
  return FramedGroup{std::move(frame), std::move(*group)};
}

}  // namespace

std::optional<FramedGroup> merge(const CutGraph& source, const FramedGroup& first,
                                 const FramedGroup& second) {
  const auto load = shared_load(first.group, second.group);
  if (first.frame.roots.size() >= kMaxRoots || !load) return {};
  // A scatter may write the very buffer that it reads, which only its own threads know to avoid.
  if (!first.group.all<Value::Placed>().empty() || !second.group.all<Value::Placed>().empty())
    return {};
  // A scalar is not worth the registers of both.
  if (distinct_elements(load->access, first.group.dims) == 1 &&
      first.group.rows() * first.group.columns() != 1)
    return {};
  Frame frame = in_order_of(*load, first.frame);
  Frame other = in_order_of(*shared_load(second.group, first.group), second.frame);
  const bool is_reordered = frame.roots[0].flat != first.frame.roots[0].flat ||
                            other.roots[0].flat != second.frame.roots[0].flat;
  auto merged = merge_frames(source, first, second, std::move(frame), std::move(other));
  if (merged || !is_reordered) return merged;
  return merge_frames(source, first, second, first.frame, second.frame);
}

}  // namespace kw

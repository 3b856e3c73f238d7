#include "codegen/schedule/transfer.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>

#include "support/arithmetic.h"

namespace kw {
namespace {

/// Whole vectors are loaded while at least one element in this many is wanted.
constexpr std::int64_t kSparsest = 4;

Transfer whole_slot(int elements) {
  return {.width = elements, .runs = {{elements, 1}}, .is_whole = true};
}

}  // namespace

std::optional<GroupedRuns> group_runs(std::span<const Run> runs, std::int64_t count) {
  GroupedRuns grouped{{runs.begin(), runs.end()}};
  while (count > 1) {
    Run& run = grouped.outer.back();
    const bool is_last = grouped.outer.size() == 1;
    const std::int64_t taken = is_last ? count : std::min(count, run.extent.least());
    if (!is_last && (!is_multiple(run.extent, taken) || (taken < count && run.extent != taken) ||
                     count % taken != 0))
      return {};
    grouped.inner.insert(grouped.inner.begin(), {taken, run.stride});
    run = {ceil_quotient(run.extent, taken), run.stride * taken};
    if (run.extent == 1 && !is_last) grouped.outer.pop_back();
    count /= taken;
  }
  return grouped;
}

bool have_same_vectors(const Value::Load& a, const Transfer& of_a, const Value::Load& b,
                       const Transfer& of_b) {
  return a.buffer == b.buffer && !a.indirection && !b.indirection &&
         a.access.offset - of_a.lead == b.access.offset - of_b.lead &&
         a.access.strides == b.access.strides && of_a.pieces == of_b.pieces &&
         of_a.width == of_b.width && of_a.accesses == of_b.accesses;
}

Transfers::Transfers(const Group& group, const Domain& domain, const Schedule& schedule)
    : group_(group), domain_(domain), schedule_(schedule), peeling_(domain, schedule) {}

bool Transfers::is_whole(const Footprint& footprint, int elements) const {
  if (elements == 1) return true;
  if (peeling_.edge_columns == 0) return footprint.is_vector(schedule_.lanes, elements);

  // Peeling aligns the leading access, and with it those that are out of line by as much.
  const Footprint& lead = domain_.lead;
  const auto is_aligned = [&](const Extent& extent) { return is_multiple(extent, elements); };
  return footprint.has_unit_columns() &&
         (peeling_.has_head ? footprint.is_in_step_with(lead, elements)
                            : is_aligned(footprint.offset) &&
                                  std::ranges::all_of(footprint.row_strides, is_aligned));
}

Transfer Transfers::of_indirect(const Value& value, int elements) const {
  const Footprint footprint(*value.access(), group_.dims);
  const Footprint offsets(value.indirection()->stand_in, group_.dims);
  const auto has_one_offset = [&](int piece) {
    if (peeling_.has_head && offsets.varies_by_column()) return false;
    const auto grouped = group_runs(offsets.along(schedule_.lanes), piece);
    return grouped && value.indirection()->step % piece == 0 &&
           std::ranges::all_of(grouped->inner, [](const Run& run) { return run.stride == 0; });
  };
  if (elements == 1 || (has_one_offset(elements) && is_whole(footprint, elements)))
    return whole_slot(elements);
  int piece = peeling_.edge_columns == 0 ? elements / 2 : 1;
  while (piece > 1 && !(has_one_offset(piece) && footprint.is_vector(schedule_.lanes, piece)))
    piece /= 2;
  return {.pieces = elements / piece, .width = piece, .runs = {{piece, 1}}};
}

std::optional<Transfer> Transfers::in_pieces(const Value::Load& load, DType dtype, int elements,
                                             int piece, const Extent& buffer_elements) const {
  const Access& access = load.access;
  const Footprint footprint(access, group_.dims);
  const auto grouped = group_runs(footprint.along(schedule_.lanes), piece);
  if (!grouped) return {};
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  std::int64_t distinct = 1;
  for (const Run& run : grouped->inner) {
    if (!run.stride.is_fixed()) return {};
    (run.stride < 0 ? lowest : highest) += run.stride * (run.extent - 1);
    if (run.stride != 0) distinct *= run.extent;
  }
  // Loads that differ only by a little in their offsets will find each other's vectors.
  std::int64_t reach = highest - lowest + 1;
  std::int64_t width = kVectorBytes / size_of(dtype);
  std::int64_t siblings = 0;
  for (const Value& value : group_.values) {
    const auto* other = value.as<Value::Load>();
    if (other == nullptr || other->access.strides != access.strides || value.dtype != dtype)
      continue;
    const Extent gap = other->access.offset - access.offset;
    const std::int64_t apart = gap.is_fixed() ? std::abs(gap.hint()) : width;
    if (apart == 0 || apart >= width) continue;
    ++siblings;
    reach = std::max(reach, apart + 1);
  }
  if (highest - lowest + 1 > kSparsest * distinct * (siblings + 1)) return {};

  width = std::gcd(std::min(width, ceil_pow2(reach)), known_divisor(buffer_elements));
  for (const auto* runs :
       {&grouped->outer, schedule_.lanes == Lanes::rows ? &footprint.columns : &footprint.rows}) {
    for (const Run& run : *runs) width = std::gcd(width, known_divisor(run.stride));
  }
  const Extent start = access.offset + lowest;
  if (start.least() < 0 && !(load.is_partial && start.is_fixed())) return {};
  while (!(start % width).is_fixed()) width /= 2;
  const std::int64_t lead = (start % width + width) % width - lowest;
  return Transfer{elements / piece, static_cast<int>(ceil_div(lead + highest + 1, width)),
                  static_cast<int>(width), lead, grouped->inner};
}

Transfer Transfers::of_load(ValueId id, const Extent& buffer_elements, int elements) const {
  const Value::Load& load = group_.values[id].load();
  const DType dtype = group_.values[id].dtype;
  const Footprint footprint(load.access, group_.dims);
  Transfer best{.pieces = elements};
  // A vector of a partial load is either all within the buffer, or all outside it.
  const bool fits_buffer = !load.is_partial || is_multiple(buffer_elements, elements);
  if (load.indirection) return fits_buffer ? of_indirect(group_.values[id], elements) : best;
  if (schedule_.tile && footprint.is_transposed()) return best;
  // Of an input that the launch overwrites, a thread must read only its own elements.
  const bool may_read_more = !is_tiled(footprint, dtype) &&
                             std::ranges::count(group_.stores, load.buffer, &Store::buffer) == 0;
  const bool can_pick = may_read_more && !peeling_.has_head;
  if (fits_buffer && is_whole(footprint, elements) && (elements > 1 || !can_pick))
    return whole_slot(elements);
  if (footprint.along(schedule_.lanes).size() == 1 &&
      footprint.along(schedule_.lanes)[0].stride == 0) {
    best = {.runs = {{elements, 0}}};
  }
  for (int piece = 1; can_pick && piece <= elements; piece *= 2) {
    const auto transfer = in_pieces(load, dtype, elements, piece, buffer_elements);
    if (transfer && transfer->pieces * transfer->accesses <= best.pieces * best.accesses)
      best = *transfer;
  }
  if (may_read_more && peeling_.margin > 0 && !load.is_partial && footprint.has_unit_columns() &&
      best.pieces * best.accesses > 2) {
    return {.width = elements, .runs = {{elements, 1}}, .is_shifted = true};
  }
  best.is_whole = elements == 1 && best.width == 1;
  return best;
}

Transfer Transfers::of_store(const Store& store, int elements) const {
  if (const Value& value = group_.values[store.value]; value.is<Value::Placed>())
    return of_indirect(value, elements);
  const Footprint footprint(store.access, group_.dims);
  if (schedule_.tile && footprint.is_transposed()) return whole_slot(elements);
  if (is_whole(footprint, elements) && is_multiple(store.part_stride, elements))
    return whole_slot(elements);
  const bool is_aligned = peeling_.edge_columns == 0;
  int width = is_aligned ? elements : 1;
  while (width > 1 &&
         (!footprint.is_vector(schedule_.lanes, width) || !is_multiple(store.part_stride, width)))
    width /= 2;
  return {.pieces = elements / width, .width = width};
}

RowSlots Transfers::row_slots(const Access& access) const {
  const Footprint footprint(access, group_.dims);
  if (!footprint.varies_by_row()) return {};
  const int slots = schedule_.row_unroll;
  std::optional<GroupedRuns> grouped;
  if (schedule_.share > 0 && schedule_.halo == 0) {
    grouped = group_runs(footprint.rows, schedule_.row_vector());
    if (grouped) grouped = group_runs(grouped->outer, slots);
  }
  if (!grouped) return {slots, {{slots, 1}}, {{slots, 1}}};

  RowSlots shared;
  std::int64_t inner = 1;
  for (const Run& run : std::views::reverse(grouped->inner)) {
    shared.to_loading.insert(shared.to_loading.begin(),
                             {run.extent, run.stride == 0 ? 0 : shared.count});
    if (run.stride != 0) {
      shared.from_loading.insert(shared.from_loading.begin(), {run.extent, inner});
      shared.count *= static_cast<int>(run.extent);
    }
    inner *= run.extent;
  }
  return shared;
}

bool Transfers::is_tile_of_rows(const Footprint& footprint, DType dtype) const {
  const int width = kVectorBytes / size_of(dtype);
  return schedule_.tile && domain_.stages > 0 && footprint.is_dense() && schedule_.split == 1 &&
         domain_.transposed_run == 0 && is_multiple(footprint.offset, width) &&
         is_multiple(schedule_.tile_rows() * domain_.columns, width);
}

bool Transfers::is_tiled(const Footprint& footprint, DType dtype) const {
  return is_tile_of_rows(footprint, dtype) || (schedule_.tile && footprint.is_transposed());
}

TileLayout Transfers::tile_layout(const Footprint& footprint, DType dtype, bool stores) const {
  const std::int64_t rows = schedule_.tile_rows();
  if (is_tile_of_rows(footprint, dtype)) return {rows, domain_.columns};
  // The least gap that keeps vectors of `width` aligned.
  const auto gap = [&](int width) {
    return std::max(std::min(width * size_of(dtype), kVectorBytes), 4) / size_of(dtype);
  };
  const std::int64_t columns = schedule_.tile_columns();
  const int width = transposed_width(footprint, dtype);
  if (stores) return {rows, columns, width, gap(schedule_.vector)};
  return {columns, rows, schedule_.vector, gap(width), true};
}

int Transfers::transposed_width(const Footprint& footprint, DType dtype) const {
  auto width = static_cast<int>(std::gcd(kVectorBytes / size_of(dtype), schedule_.tile_rows()));
  while (width > 1 && !footprint.is_vector(Lanes::rows, width)) width /= 2;
  return width;
}

}  // namespace kw

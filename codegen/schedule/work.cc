// Counts a launch's work as the lowering will emit it. Instructions follow from the passes: a value
// that stays the same across some of a thread's elements is computed once for them. Traffic is
// counted at three levels: the addresses of one warp's access give the turns of the load/store
// unit, a block's tile the sectors from L2, and the whole space the bytes from memory.

#include "codegen/schedule/work.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <ranges>
#include <vector>

#include "codegen/schedule/instructions.h"
#include "codegen/schedule/legality.h"
#include "codegen/schedule/merge_order.h"
#include "codegen/schedule/passes.h"
#include "codegen/schedule/transfer.h"
#include "ir/dtype.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

constexpr std::int64_t kCacheSector = 32;
constexpr std::int64_t kCacheLine = 128;
/// For positions, counters and temporaries.
constexpr double kBaseRegisters = 18;

/// The extents of the first `rows` by `columns` of the space.
IntList corner(std::span<const Dim> dims, std::int64_t rows, std::int64_t columns) {
  IntList extents(dims.size());
  for (std::size_t d = dims.size(); d-- > 0;) {
    std::int64_t& count = dims[d].is_column ? columns : rows;
    extents[d] = std::min(count, dims[d].extent.hint());
    count = ceil_div(count, dims[d].extent);
  }
  return extents;
}

/// The memory under a box of the space.
struct Span {
  Span(const Access& access, const IntList& box, std::span<const Dim> dims, std::int64_t size) {
    std::int64_t run = size;
    bool is_aligned = access.offset * size % kCacheSector == 0;
    const std::vector<std::size_t> order = memory_order(access);
    for (const std::size_t d : std::views::reverse(order)) {
      const std::int64_t stride = std::abs(access.strides[d].hint()) * size;
      const bool continues = stride < run + kCacheSector;
      run += continues ? stride * (box[d] - 1) : 0;
      runs *= continues ? 1 : static_cast<double>(box[d]);
      if (!continues || box[d] < dims[d].extent) {
        is_aligned &= stride * (continues ? box[d] : 1) % kCacheSector == 0;
      }
    }
    sectors = runs * (is_aligned ? static_cast<double>(ceil_div(run, kCacheSector))
                                 : static_cast<double>(run + kCacheSector - size) / kCacheSector);
    if (!is_aligned || run % kCacheSector != 0) seams = runs;
  }

  double bytes() const { return sectors * kCacheSector; }

  double runs = 1;
  double sectors = 0;
  double seams = 0;
};

class WorkCounter {
 public:
  WorkCounter(const Group& group, const Domain& domain, const Schedule& schedule,
              const Target& target, std::span<const Buffer> buffers)
      : group_(group),
        domain_(domain),
        s_(schedule),
        target_(target),
        buffers_(buffers),
        transfers_(group, domain, schedule),
        iterations_(static_cast<double>(iteration_count(domain, schedule))),
        is_resident_(schedule.residency == Residency::registers && iterations_ == 1),
        passes_(plan_passes(group, is_resident_)),
        tiles_(schedule.blocks > 0
                   ? static_cast<double>(ceil_div(batch_tiles(domain, schedule), schedule.blocks))
                   : 1),
        slots_(static_cast<double>(slot_count(domain, schedule))),
        warps_(static_cast<double>(ceil_div(schedule.block_threads(), target.warp_width))),
        l2_room_(static_cast<double>(target.l2_bytes) / 2) {
    work_ = {grid_blocks(domain, s_), s_.block_threads(),
             finishes_by(Finish::cluster, domain, s_) ? s_.split : 1};
    find_copies();
  }

  LaunchWork count(const std::set<BufferId>& warm) && {
    count_row_values();
    for (const Pass& pass : passes_.passes) {
      count_pass(pass);
      count_merges(pass);
    }
    // The compiler computes some values again, where that saves registers, but never a state.
    work_.registers = static_cast<int>(kBaseRegisters + state_words_ +
                                       (held_words_ + positions_) / 2 + passing_words_ * 5 / 8);
    if (is_resident_ && passes_.passes.size() > 1) {
      // Nor can it do with less than a register for each element that waits for the next pass.
      work_.registers = std::max(work_.registers, static_cast<int>(kBaseRegisters) +
                                                      s_.vector * s_.unroll * s_.row_unroll);
    }
    work_.has_phases = passes_.passes.size() > 1 && work_.barriers > 0;
    count_memory(warm);
    for (double* count : {&work_.loaded_sectors, &work_.stored_sectors, &work_.partial_sectors,
                          &work_.wavefronts, &work_.requests, &work_.lines, &work_.instructions,
                          &work_.load_waits, &work_.shuffles, &work_.barriers}) {
      *count *= tiles_;
    }
    // Blocks that loop over the rows prefetch the next.
    if (s_.blocks > 0) work_.load_waits /= 2;
    return work_;
  }

 private:
  /// How many different values each has in one column slot of a thread.
  void find_copies() {
    const auto& dims = group_.dims;
    const IntList box =
        corner(dims, s_.row_vector() * (s_.share > 0 ? s_.row_unroll : 1), s_.column_vector());
    std::vector<std::vector<bool>> varies;
    for (const Value& value : group_.values) {
      std::vector<bool> along(dims.size());
      double copies = 1;
      bool by_row = false;
      for (std::size_t d = 0; d < dims.size(); ++d) {
        along[d] = value.access() != nullptr
                       ? value.access()->strides[d] != 0
                       : std::ranges::any_of(value.operands,
                                             [&](ValueId from) -> bool { return varies[from][d]; });
        if (value.is<Value::State>()) along[d] = dims[d].is_column == value.state().across_rows;
        by_row |= along[d] && !dims[d].is_column;
        // A vector that straddles runs may differ anywhere.
        if (along[d]) copies *= static_cast<double>(box[d]);
        if (along[d] && d + 1 < dims.size() && dims[d + 1].is_column == dims[d].is_column &&
            dims[d + 1].extent % box[d + 1] != 0) {
          copies *= static_cast<double>(box[d + 1]);
        }
      }
      if (by_row && s_.share == 0) copies *= s_.row_unroll;
      copies_.push_back(std::min<double>(copies, s_.vector * s_.row_unroll));
      varies.push_back(std::move(along));
    }
  }

  struct WarpAccess {
    double sectors = 0;
    double lines = 0;
    /// The most words that it wants from one bank of L1.
    double conflicts = 0;
  };

  /// Of `bytes` for each lane, in a block some way into the grid.
  WarpAccess warp_access(const Footprint& footprint, int size, int bytes) const {
    const bool along_rows = s_.lanes == Lanes::rows;
    const std::int64_t first_row =
        std::min<std::int64_t>(row_tiles(domain_, s_) - 1, 3) * s_.tile_step();
    const std::int64_t first_column = std::min(s_.split - 1, 3) * s_.tile_columns();
    IntList words;
    for (int lane = 0; lane < std::min(target_.warp_width, s_.block_threads()); ++lane) {
      const int team = along_rows ? lane % s_.teams : lane / s_.threads;
      const int member = along_rows ? lane / s_.teams : lane % s_.threads;
      const std::int64_t row =
          first_row + team * s_.row_vector() * (s_.share > 0 ? s_.row_unroll : 1);
      const std::int64_t column = first_column + member * s_.column_vector();
      const std::int64_t position =
          footprint.offset + offset_along(footprint.rows, std::min(row, domain_.rows - 1)) +
          offset_along(footprint.columns, std::min(column, domain_.columns - 1));
      words.push_back(position * size / 4);
    }
    std::ranges::sort(words);
    const auto distinct = [&](std::int64_t per_unit) {
      for (std::int64_t& word : words) word /= per_unit;
      words.erase(std::unique(words.begin(), words.end()), words.end());
      return static_cast<double>(words.size());
    };
    const int wide = std::max(bytes / 4, 1);
    distinct(wide);
    std::array<double, kCacheLine / 4> banks = {};
    for (const std::int64_t word : words) ++banks[word % (banks.size() / wide)];
    const double sectors = distinct(kCacheSector / 4 / wide);
    return {sectors, distinct(kCacheLine / kCacheSector), std::ranges::max(banks)};
  }

  /// Under the tile of one iteration.
  Span tile_extent(const Access& access, DType dtype) const {
    return {access, corner(group_.dims, s_.tile_rows(), s_.tile_columns()), group_.dims,
            size_of(dtype)};
  }

  void count_shared_accesses(double accesses, int bytes_each) {
    work_.instructions += accesses;
    work_.wavefronts += accesses * warps_ * std::max(bytes_each / 4, 1);
  }

  /// A load or a store, in `slots` column slots. Returns the words that one slot takes.
  double count_transfer(const Access& access, DType dtype, const Transfer& transfer, double slots,
                        bool stores) {
    const Footprint footprint(access, group_.dims);
    const int size = size_of(dtype);
    const double rows = stores ? s_.row_unroll : transfers_.row_slots(access).count;
    const double accesses = rows * transfer.pieces * (transfer.is_shifted ? 2 : transfer.accesses);
    if (transfer.is_shifted) work_.instructions += slots * rows * transfer.width * size;
    const double words = accesses * static_cast<double>(ceil_div(transfer.width * size, 4));
    const Span tile = tile_extent(access, dtype);
    const double tiles = footprint.varies_by_column() ? slots / s_.unroll : 1;
    const auto divisions = [](const std::vector<Run>& runs) {
      return kDivisionInstructions * static_cast<double>(runs.size() - 1);
    };
    if (transfers_.is_tiled(footprint, dtype)) {
      const double elements = slots * s_.vector * s_.row_unroll;
      const int width = footprint.is_transposed() ? transfers_.transposed_width(footprint, dtype)
                                                  : kVectorBytes / size;
      // A tile of rows has no padding, so its banks conflict as those of L1 would.
      const int bytes = std::min(transfer.width * size, kVectorBytes);
      const double conflicts =
          footprint.is_transposed() ? 0 : warp_access(footprint, size, bytes).conflicts;
      count_shared_accesses(slots * accesses, std::max(bytes, 4 * static_cast<int>(conflicts)));
      count_shared_accesses(2 * elements / width, width * size);
      if (stores && footprint.is_transposed()) count_shared_accesses(elements, size);
      work_.instructions +=
          elements / width * (4 + divisions(footprint.rows) + divisions(footprint.columns));
      work_.lines += tile.runs + tile.sectors / 4;
      work_.requests += elements / width * warps_;
      work_.shared_bytes += transfers_.tile_layout(footprint, dtype, stores).elements() * size;
      work_.barriers += 1;
      if (stores) work_.stored_sectors += tile.sectors;
    } else {
      const int bytes = std::min(transfer.width * size, kVectorBytes);
      const auto [sectors, lines, conflicts] = warp_access(footprint, size, bytes);
      const bool along_rows = s_.lanes == Lanes::rows;
      const auto is_grouped = group_runs(footprint.along(s_.lanes), s_.vector).has_value();
      // Positions that no constant tells apart take a register each.
      const double columns = footprint.columns.size() > 1 ? s_.unroll : 0;
      const double positions = is_grouped ? 1 : transfer.pieces;
      positions_ = std::max(positions_,
                            along_rows ? columns + rows * positions : columns * positions + rows);
      work_.instructions += slots * accesses * 2 +
                            rows * (along_rows ? positions : 1) * (2 + divisions(footprint.rows)) +
                            slots * (along_rows ? 1 : positions) * divisions(footprint.columns);
      // A vector that is too wide for one instruction takes several, each with a part of every
      // sector.
      const double requests = slots * accesses * warps_ *
                              static_cast<double>(ceil_div(transfer.width * size, kVectorBytes));
      work_.wavefronts += requests * conflicts;
      work_.lines += requests * lines;
      if (2 * distinct_elements(access, group_.dims) > domain_.most_elements)
        work_.requests += requests;
      if (stores) {
        const double filled = std::min(s_.block_threads(), target_.warp_width) * bytes /
                              static_cast<double>(kCacheSector);
        work_.stored_sectors += requests * sectors;
        work_.partial_sectors += requests * std::clamp(2 * (sectors - filled), 0.0, sectors);
      }
    }
    // What all rows share stays in L1 if it is small.
    const bool is_in_l1 = static_cast<double>(distinct_elements(access, group_.dims)) * size <
                              target_.shared_bytes_per_sm / 4.0 &&
                          !footprint.varies_by_row() && work_.blocks > 8 * target_.sm_count;
    if (!stores && !is_in_l1) work_.loaded_sectors += tile.sectors * tiles;
    return words;
  }

  /// Zero if another load has brought its vectors.
  double count_load(ValueId id, double slots, int elements) {
    const Value::Load& load = group_.values[id].load();
    const Transfer transfer = transfers_.of_load(id, buffers_[load.buffer].elements, elements);
    if (std::ranges::any_of(loaded_, [&](const auto& other) {
          return have_same_vectors(load, transfer, group_.values[other.first].load(), other.second);
        })) {
      return 0;
    }
    loaded_.emplace_back(id, transfer);
    const bool is_cached = s_.residency == Residency::shared && transfer.is_whole &&
                           passes_.reloaded.contains(id) &&
                           (domain_.rows == 1 || varies_along(load.access, group_.dims, false));
    const int bytes = size_of(group_.values[id].dtype) * elements;
    if (is_cached) {
      count_shared_accesses(slots * s_.row_unroll, bytes);
      if (!cached_.insert(id).second) return s_.row_unroll * bytes / 4.0;
      work_.shared_bytes +=
          static_cast<std::int64_t>(slots) * s_.row_unroll * s_.block_threads() * bytes;
    }
    waits_for_memory_ |= !is_cached;
    return count_transfer(load.access, group_.values[id].dtype, transfer, slots, false);
  }

  void count_row_values() {
    const std::vector<ValuePlace> places = place_values(group_);
    const int elements = s_.row_vector();
    work_.instructions = 16;
    for (ValueId id = 0; id < places.size(); ++id) {
      const Value& value = group_.values[id];
      if (places[id].varies_by_column) continue;
      if (value.is<Value::Load>()) held_words_ += count_load(id, 1, elements);
      if (value.is<Value::State>()) state_words_ += copies_[id] * value.state().reducer.bytes() / 4;
      work_.instructions += copies_[id] * instructions_of(group_, value);
    }
    for (const Store& store : group_.stores) {
      if (varies_along(store.access, group_.dims, true)) continue;
      const DType dtype = group_.values[store.value].dtype;
      work_.instructions += s_.row_unroll * (4.0 + elements);
      work_.stored_sectors += tile_extent(store.access, dtype).sectors;
    }
  }

  void count_pass(const Pass& pass) {
    const bool is_first = &pass == passes_.passes.data();
    // Nearly every warp of a short row takes the way of the edges too.
    const Peeling peeling(domain_, s_);
    const double edges =
        static_cast<double>(ceil_div(peeling.edge_columns, s_.threads)) / s_.vector;
    if (!is_resident_) loaded_.clear();
    waits_for_memory_ = false;
    double words = 0;
    for (const ValueId id : pass.values) {
      const Value& value = group_.values[id];
      if (value.is<Value::Load>()) {
        const double own = count_load(id, slots_, s_.vector) * s_.unroll;
        const bool is_held = is_resident_ && passes_.reloaded.contains(id);
        // A narrow element that is used again stays unpacked.
        if (own > 0 && size_of(value.dtype) < 4 &&
            (is_held || copies_[id] < s_.vector * s_.row_unroll)) {
          held_words_ += copies_[id] * (is_held ? s_.unroll : 1);
        }
        (is_held ? held_words_ : words) += own;
      }
      if (passes_.kept.contains(id))
        held_words_ += copies_[id] * s_.unroll * size_of(compute_type(value.dtype)) / 4;
      work_.instructions += (slots_ + 4 * edges) * copies_[id] * instructions_of(group_, value);
    }
    const double elements = s_.vector * s_.row_unroll;
    for (const Store& store : pass.stores) {
      const DType dtype = group_.values[store.value].dtype;
      count_transfer(store.access, dtype, transfers_.of_store(store, s_.vector), slots_, true);
      work_.instructions +=
          (slots_ + 8 * edges) * elements * (size_of(dtype) < 4 ? 1.0 / size_of(dtype) : 0);
    }
    for (const ValueId id : pass.states) {
      const Value::State& state = group_.values[id].state();
      const StateInstructions each = instructions_of(state.reducer);
      const double rows = s_.row_vector() * s_.row_unroll;
      work_.instructions += slots_ * elements * (state.merges_partials ? each.merge : each.term) +
                            (iterations_ + (edges > 0 ? 1 : 0)) * rows * each.update;
      if (state.across_rows) state_words_ += s_.vector * s_.unroll * state.reducer.bytes() / 4.0;
      // A state of several fields sees its terms twice.
      if (state.reducer.fields().size() > 1) words += s_.unroll * s_.column_vector() / 2.0;
    }
    passing_words_ = std::max(passing_words_, words);
    work_.instructions += 4 * iterations_ + (edges > 0 ? 16 : 0);
    if (waits_for_memory_)
      work_.load_waits +=
          is_first || s_.residency == Residency::none ? iterations_ : iterations_ / 2;
    else if (is_first)
      work_.load_waits += 1;
  }

  void count_merges(const Pass& pass) {
    const MergeOrder order(s_, work_.cluster_blocks, target_.warp_width);
    const bool along_rows = s_.lanes == Lanes::rows;
    const double rows = s_.row_vector() * s_.row_unroll;
    const bool meets = order.in_block.count * order.in_cluster.count > 1;
    // Where lanes run over rows, the rows are dealt out for the later steps.
    const double dealt = along_rows ? std::ceil(rows * order.in_block.lanes / s_.threads) : rows;
    const double merges =
        rows * static_cast<double>(order.in_warp.depth()) +
        dealt * static_cast<double>(order.in_block.depth() + order.in_cluster.depth());
    bool has_state = false;
    for (const ValueId id : pass.states) {
      const Value::State& state = group_.values[id].state();
      if (state.across_rows) continue;
      has_state = true;
      const int words = state.reducer.bytes() / 4;
      work_.instructions += merges * (words + instructions_of(state.reducer).merge);
      work_.wavefronts += merges * words * warps_ / 2;
      if (!meets) continue;
      count_shared_accesses(2 * (rows + dealt) * words, 4);
      work_.shared_bytes += (s_.tile_rows() + 1) *
                            (order.in_block.count * (s_.blocks > 0 ? 2 : 1) +
                             (along_rows ? 1 + work_.cluster_blocks : 0)) *
                            words * 4;
    }
    if (!has_state) return;
    work_.shuffles += static_cast<double>(order.depth());
    if (meets) work_.barriers += along_rows ? 2 : 1;
    if (work_.cluster_blocks > 1) work_.cluster_barriers += 1;
    if (finishes_by(Finish::ticket, domain_, s_)) {
      work_.tickets = 1;
      work_.ticket_loads =
          static_cast<double>(ceil_div(s_.split, s_.threads)) * rows * domain_.state_bytes / 4;
    }
  }

  /// How often a load comes from memory: again for each row that repeats it, if so much lies
  /// between that L2 has lost it. Blocks of one wave keep in step, and find each other's sectors.
  double readings(const Access& access, DType dtype) const {
    double between = size_of(dtype);
    double blocks_between = static_cast<double>(s_.split) / static_cast<double>(s_.tile_rows());
    double times = 1;
    for (std::size_t d = group_.dims.size(); d-- > 0;) {
      const auto extent = static_cast<double>(group_.dims[d].extent);
      if (group_.dims[d].is_column) {
        if (access.strides[d] == 0 && between > l2_room_) times *= extent;
      } else {
        const double waves = blocks_between * extent / static_cast<double>(work_.wave(target_));
        if (access.strides[d] == 0 && between > l2_room_) times *= std::clamp(waves, 1.0, extent);
        blocks_between *= extent;
      }
      if (access.strides[d] != 0) between *= extent;
    }
    return times;
  }

  void count_memory(const std::set<BufferId>& warm) {
    const IntList all = corner(group_.dims, domain_.rows, domain_.columns);
    const double at_once = static_cast<double>(std::min(work_.blocks, work_.wave(target_)));
    const double open_bytes = at_once * static_cast<double>(s_.tile_rows() * domain_.columns) /
                              s_.split *
                              std::max(domain_.reloaded_bytes + domain_.store_bytes / 2, 1);
    const double misses = std::clamp(open_bytes / l2_room_ - 0.5, 0.0, 1.0);
    const auto magnitude = [](std::int64_t stride) { return std::abs(stride); };
    std::map<BufferId, double> unread;
    double warm_bytes = 0;
    for (ValueId id = 0; id < group_.values.size(); ++id) {
      const auto* load = group_.values[id].as<Value::Load>();
      if (load == nullptr) continue;
      const DType dtype = group_.values[id].dtype;
      const Span whole(load->access, all, group_.dims, size_of(dtype));
      // Loads of one buffer in one order find each other's sectors.
      double& left = unread.try_emplace(load->buffer, buffers_[load->buffer].bytes()).first->second;
      const bool follows =
          std::ranges::any_of(group_.values | std::views::take(id), [&](const Value& other) {
            return other.is<Value::Load>() && other.load().buffer == load->buffer &&
                   std::ranges::equal(other.load().access.strides, load->access.strides, {},
                                      magnitude, magnitude);
          });
      double bytes = follows ? std::min(whole.bytes(), left) : whole.bytes();
      left = std::max(left - bytes, 0.0);
      if (warm.contains(load->buffer)) warm_bytes += bytes;
      bytes *= readings(load->access, dtype);
      if (passes_.reloaded.contains(id) && !is_resident_ && !cached_.contains(id) &&
          varies_along(load->access, group_.dims, false) == (domain_.rows > 1)) {
        bytes *= 1 + misses * static_cast<double>(passes_.passes.size() - 1);
      }
      const Span tile = tile_extent(load->access, dtype);
      work_.read_bytes += bytes;
      if (2 * distinct_elements(load->access, group_.dims) > domain_.most_elements) {
        work_.read_runs += bytes / tile.bytes() * tile.runs;
      }
    }
    const double hits = warm_bytes <= l2_room_ ? warm_bytes : s_.reverse ? l2_room_ : 0;
    work_.read_runs *= 1 - hits / std::max(work_.read_bytes, 1.0);
    work_.read_bytes -= hits;
    for (const Store& store : group_.stores) {
      const DType dtype = group_.values[store.value].dtype;
      const double bytes =
          Span(store.access, all, group_.dims, size_of(dtype)).bytes() *
          (store.part_stride != 0 ? s_.split * std::max(s_.blocks * s_.teams, 1) : 1);
      const Span tile = tile_extent(store.access, dtype);
      work_.written_bytes += bytes;
      work_.written_runs += bytes / tile.bytes() * tile.runs;
      if (s_.halo == 0) work_.seams += bytes / tile.bytes() * tile.seams;
    }
  }

  const Group& group_;
  const HintedDomain domain_;
  const Schedule& s_;
  const Target& target_;
  std::span<const Buffer> buffers_;
  const Transfers transfers_;
  const double iterations_;
  const bool is_resident_;
  const Passes passes_;
  /// Of rows, that a block loops over.
  const double tiles_;
  const double slots_;
  const double warps_;
  /// What L2 can be trusted to keep, in bytes.
  const double l2_room_;
  std::vector<double> copies_;
  std::vector<std::pair<ValueId, Transfer>> loaded_;
  std::set<ValueId> cached_;
  bool waits_for_memory_ = false;
  /// Registers: from pass to pass, and the most within one.
  double state_words_ = 0;
  double held_words_ = 0;
  double passing_words_ = 0;
  double positions_ = 0;
  LaunchWork work_;
};

}  // namespace

int LaunchWork::resident_blocks(const Target& target) const {
  constexpr std::int64_t kReservedSharedBytes = 1024;
  const std::int64_t threads = round_up(block_threads, target.warp_width);
  return static_cast<int>(std::clamp<std::int64_t>(
      std::min({target.threads_per_sm / threads,
                target.registers_per_sm / (threads * round_up(std::max(registers, 1), 8)),
                target.shared_bytes_per_sm / (shared_bytes + kReservedSharedBytes)}),
      1, target.blocks_per_sm));
}

LaunchWork count_work(const Group& group, const Domain& domain, const Schedule& schedule,
                      const Target& target, std::span<const Buffer> buffers,
                      const std::set<BufferId>& warm) {
  if (!domain.is_ragged)
    return WorkCounter(group, at_hints(domain), schedule, target, buffers).count(warm);
  // Rows that end early are taken to end in their first iteration.
  Group typical = group;
  Extent& columns = std::ranges::find(typical.dims, true, &Dim::is_column)->extent;
  columns = std::min<std::int64_t>(columns, schedule.column_vector());
  return WorkCounter(typical, Domain(typical), schedule, target, buffers).count(warm);
}

}  // namespace kw

// Lowering: from a planned launch to what one thread does.
//
// A block takes a tile of rows and makes the group's passes over it. In a pass each thread loads
// its vectors (memory.cc), computes on their elements and updates its states (registers.cc). The
// threads of a row then merge their states (combine.cc), and each computes the values of the row
// that the next pass needs. thread_map.cc says which rows and columns are whose. An elementwise
// launch is one pass with no state.

#include "codegen/lower/lower.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "codegen/lower/combine.h"
#include "codegen/lower/registers.h"
#include "codegen/lower/scanner.h"
#include "codegen/schedule/legality.h"
#include "codegen/schedule/masks.h"

namespace kw::kir {
namespace {

/// 32-bit positions if none overflows, also among those that threads form past the ends.
DType index_type(const PlannedLaunch& launch) {
  const Domain& domain = launch.domain;
  const Schedule& s = launch.schedule;
  const std::int64_t parts = std::max<std::int64_t>(s.split, s.blocks * std::int64_t{s.teams});
  const std::int64_t partials = domain.stages == 0 ? 0
                                : domain.reduces_across_rows
                                    ? parts * domain.batches * domain.columns.most()
                                    : parts * domain.rows.most();
  const std::int64_t largest =
      std::max({domain.reach, partials, domain.columns.most() + 2 * s.tile_columns() * s.split,
                domain.rows.most() + (s.blocks + 1) * s.tile_rows()});
  return largest < std::numeric_limits<std::int32_t>::max() / 2 ? DType::i32 : DType::i64;
}

/// The work of one block on one tile of rows, pass by pass.
class TileLowering {
 public:
  TileLowering(ThreadMap& map, Memory& memory, Registers& registers, Combiner& combiner,
               const Passes& passes)
      : map_(map), memory_(memory), registers_(registers), combiner_(combiner), passes_(passes) {}

  /// `resident` is the one iteration that covers a row, where its values stay in registers.
  void run(std::optional<Columns> resident, const Expr& round) {
    if (resident) body_ = Segment{*resident};
    if (const auto edges = map_.edges()) edges_ = Segment{*edges};
    registers_.compute_row_values(0);
    if (const auto length = find_row_length(map_.group))
      map_.end_rows_at(registers_.longest_row(*length));
    if (map_.schedule.residency == Residency::shared) cache_rows();

    const bool by_ticket = finishes_by(Finish::ticket, map_.domain, map_.schedule);
    for (std::size_t index = 0; index < passes_.passes.size(); ++index) {
      const bool is_last = index + 1 == passes_.passes.size();
      if (is_last && peels_last_pass(map_.domain, map_.schedule)) {
        map_.peel();
        edges_ = Segment{*map_.edges()};
      }
      const std::vector<Array> states = sweep(index);
      if (is_last) memory_.tiles().write_back();
      combiner_.merge(states, round);
      if (by_ticket) {
        combiner_.merge_by_ticket(states, [&] {
          registers_.compute_row_values(1);
          registers_.store_row_values(equal(map_.member, 0));
        });
        return;
      }
      registers_.compute_row_values(static_cast<int>(index) + 1);
    }
    const bool each_part_stores = finishes_by(Finish::launch, map_.domain, map_.schedule);
    registers_.store_row_values(
        both(equal(map_.member, 0), each_part_stores ? boolean(true) : equal(map_.part, 0)));
  }

 private:
  bool is_own_row(ValueId load) const {
    return map_.domain.rows == 1 ||
           varies_along(map_.group.values[load].load().access, map_.group.dims, false);
  }

  void cache_rows() {
    std::vector<ValueId> loads;
    std::ranges::copy_if(passes_.reloaded, std::back_inserter(loads),
                         [&](ValueId id) { return is_own_row(id); });
    memory_.cache_rows(loads);
  }

  /// A row that stays in registers is fetched at once, also what only later passes use.
  void load_ahead(Segment& segment) {
    Pass all;
    for (const Pass& pass : passes_.passes) {
      for (const ValueId id : pass.values) {
        const auto* load = map_.group.values[id].as<Value::Load>();
        if (load != nullptr && !load->indirection && is_own_row(id)) all.values.push_back(id);
      }
    }
    registers_.load(all, segment);
    if (map_.schedule.blocks == 0) return;
    for (const auto& entry : segment.loaded) {
      memory_.prefetch(entry.first, segment.columns,
                       map_.schedule.blocks * map_.schedule.tile_rows());
    }
  }

  std::vector<Array> sweep(std::size_t index) {
    const Pass& pass = passes_.passes[index];
    if (passes_.passes.size() > 1) map_.builder.comment(fmt::format("Pass {}.", index + 1));
    std::vector<Array> states;
    for (const ValueId id : pass.states) {
      const Value::State& state = map_.group.values[id].state();
      if (state.reducer.kind == ReducerKind::top) {
        registers_.start_selection(id);
      } else if (!state.across_rows) {
        states.push_back(registers_.start_state(id));
      }
    }
    registers_.start_scans(pass);
    // Parts of a sector that are written far apart in time cost a read of it from memory.
    if (map_.schedule.halo > 0 && map_.schedule.threads == 1 && !pass.stores.empty()) {
      map_.builder.barrier();
    }
    if (edges_) registers_.load(pass, *edges_);
    if (body_) {
      if (index == 0) load_ahead(*body_);
      registers_.load(pass, *body_);
      registers_.sweep(pass, *body_);
    } else {
      map_.for_each_iteration([&](const Columns& columns) {
        Segment iteration{columns};
        registers_.load(pass, iteration);
        registers_.sweep(pass, iteration);
      });
    }
    // Few threads have any edge, so the rest skip the work unless a later pass needs its values.
    if (edges_ && passes_.kept.empty() && !map_.domain.is_lockstep()) {
      map_.builder.when(edges_->columns.is_valid(0), [&] { registers_.sweep(pass, *edges_); });
    } else if (edges_) {
      registers_.sweep(pass, *edges_);
    }
    registers_.finish_selections(pass);
    return states;
  }

  ThreadMap& map_;
  Memory& memory_;
  Registers& registers_;
  Combiner& combiner_;
  const Passes& passes_;
  std::optional<Segment> body_;
  std::optional<Segment> edges_;
};

/// What an overlapped launch may still be writing, or what other threads of the block have written,
/// must not be read through the read-only path.
void mark_results_of_others(FunctionBuilder& builder, const Group& group) {
  for (const Value::Load& load : group.all<Value::Load>()) {
    if (builder.buffers()[load.buffer].role != BufferRole::input) {
      builder.mark_shared_with_others(load.buffer);
    }
  }
}

void lower_launch(ThreadMap& map, const PlannedLaunch& launch) {
  const Schedule& schedule = launch.schedule;
  FunctionBuilder& builder = map.builder;
  Combiner combiner(map);
  combiner.prepare();

  const bool is_resident =
      schedule.residency == Residency::registers && iteration_count(launch.domain, schedule) == 1;
  const Passes passes = plan_passes(launch.group, is_resident);
  if (schedule.blocks == 0) map.enter_tile(map.first_tile);
  Memory memory(map);
  Registers registers(map, memory, passes);
  TileLowering tile(map, memory, registers, combiner, passes);
  if (schedule.blocks == 0) {
    tile.run(is_resident ? std::optional(map.only_iteration()) : std::nullopt, {});
  } else {
    const Columns columns = map.only_iteration();
    for (ValueId id = 0; id < launch.group.values.size(); ++id) {
      const auto* state = launch.group.values[id].as<Value::State>();
      if (state != nullptr && state->across_rows) registers.start_state(id, columns);
    }
    // Each batch has `blocks` of its own.
    const bool has_batches = launch.domain.batches > 1;
    const Extent tiles = batch_tiles(launch.domain, schedule);
    const Expr first = has_batches ? map.first_tile % schedule.blocks : map.first_tile;
    const Expr start =
        has_batches ? builder.let("batch_start", map.first_tile / schedule.blocks * tiles) : 0;
    builder.loop("tile", first, tiles, schedule.blocks, [&](const Expr& index) {
      map.enter_tile(start + index);
      tile.run(columns, builder.let("round", index / schedule.blocks % 2));
    });
    if (has_batches) map.enter_tile(start);
    registers.store_column_states(columns, first * schedule.teams + map.team);
  }
}

}  // namespace

Function lower(std::span<const PlannedLaunch* const> launches, const Target& target, MathMode math,
               Neighbours neighbours, Scratch& scratch) {
  const bool is_wide = std::ranges::any_of(
      launches, [](const PlannedLaunch* launch) { return index_type(*launch) == DType::i64; });
  FunctionBuilder builder(scratch, is_wide ? DType::i64 : DType::i32);
  const auto builtin = [&](const char* name, Builtin which) {
    return builder.let(name, convert(Expr({which, scalar(DType::u32)}), builder.index()));
  };
  const Expr thread = builtin("thread", Builtin::thread);
  const Expr block = builtin("block", Builtin::block);
  if (neighbours.is_followed_early) builder.evaluate(call("kw_release_next_launch", {}));
  if (neighbours.follows_early) builder.evaluate(call("kw_await_last_launch", {}));

  // Launches that are joined have a range of the blocks each, which a binary search finds.
  Extents starts = {0};
  for (const PlannedLaunch* launch : launches) {
    if (!launch->is_chained)
      starts.push_back(starts.back() + grid_blocks(launch->domain, launch->schedule));
    if (neighbours.follows_early || launch->is_chained)
      mark_results_of_others(builder, launch->group);
  }
  const std::function<void(std::size_t, std::size_t)> lower_range = [&](std::size_t first,
                                                                        std::size_t end) {
    if (end - first == 1) {
      ThreadMap map(
          builder, *launches[first], target, math, thread,
          builder.let("block", block_in_order(builder, launches[first]->group, thread, block) -
                                   starts[first]));
      return lower_launch(map, *launches[first]);
    }
    const std::size_t middle = (first + end) / 2;
    builder.when(less(block, starts[middle]), [&] { lower_range(first, middle); });
    builder.when(less(starts[middle] - 1, block), [&] { lower_range(middle, end); });
  };
  lower_range(0, starts.size() - 1);
  for (const PlannedLaunch* launch : launches.subspan(starts.size() - 1)) {
    builder.barrier();
    ThreadMap map(builder, *launch, target, math, thread, block);
    lower_launch(map, *launch);
  }

  Function function = std::move(builder).finish();
  function.block_threads = launches[0]->schedule.block_threads();
  function.occupancy = launches[0]->schedule.occupancy;
  return function;
}

}  // namespace kw::kir

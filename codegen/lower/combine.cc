// The merging of a row's states between threads, in the order of schedule/merge_order.h: by
// shuffles within a warp, through shared memory within a block or a cluster, and through scratch by
// ticket.

#include "codegen/lower/combine.h"

#include <fmt/core.h>

#include <utility>

#include "codegen/schedule/legality.h"
#include "support/arithmetic.h"

namespace kw::kir {
namespace {

const Type& type_of(const Array& states) { return states.variable->type; }

std::string name_for(const Array& states, std::string_view role) {
  return fmt::format("{}_{}", type_of(states).reducer.name(), role);
}

Expr merged_over_lanes(const Expr& state, int first_bit, int end_bit) {
  return call("kw_merge_lanes", state->type, {state}, {first_bit, end_bit});
}

}  // namespace

Expr identity_of(const Reducer& reducer) {
  std::vector<Expr> fields;
  for (const StateField& field : reducer.fields()) fields.push_back(literal(field.identity));
  return aggregate(state(reducer), std::move(fields));
}

Combiner::Combiner(const ThreadMap& map)
    : map_(map),
      builder_(map.builder),
      peers_(finishes_by(Finish::cluster, map.domain, map.schedule) ? map.schedule.split : 1),
      order_(map.schedule, peers_, map.target.warp_width) {}

void Combiner::prepare() const {
  if (peers_ > 1) builder_.evaluate(call("kw_cluster_announce", {}));
}

// A block's shared memory may be written only once that block has started.
void Combiner::await_peers() {
  if (peers_ > 1 && !std::exchange(peers_have_started_, true)) {
    builder_.evaluate(call("kw_cluster_await", {}));
  }
}

void Combiner::merge(std::span<const Array> states, const Expr& round) {
  if (states.empty()) return;
  if (map_.schedule.lanes == Lanes::columns) {
    merge_along_lanes(states, round);
  } else {
    merge_across_lanes(states);
  }
}

void Combiner::merge_lanes(std::span<const Array> states, int first_bit, int end_bit) const {
  if (first_bit == end_bit) return;
  map_.for_each_row([&](const Expr& r, const Expr& e) {
    for (const Array& state : states) {
      builder_.assign(state.at({r, e}), merged_over_lanes(state.at({r, e}), first_bit, end_bit));
    }
  });
}

/// Each of the step's lanes ends with the result.
Expr Combiner::gather(const std::function<Expr(Expr)>& state_at, MergeStep step,
                      const Expr& lane) const {
  const int count = step.count;
  const int lanes = step.lanes;
  const auto exists = [&](const Expr& index, std::int64_t end) {
    return end <= count ? boolean(true) : less(index, count);
  };
  const Expr first = state_at(lane);
  const Expr total = builder_.declare(
      "total", select(exists(lane, lanes), first, identity_of(first->type.reducer)));
  if (count > lanes) {
    builder_.unrolled("i", ceil_div(count, lanes) - 1, [&](const Expr& i) {
      const Expr index = lane + (i + 1) * lanes;
      builder_.when(exists(index, round_up(count, lanes)),
                    [&] { builder_.evaluate(method(total, "merge", {}, {state_at(index)})); });
    });
  }
  return lanes == 1 ? total : merged_over_lanes(total, 1, lanes);
}

void Combiner::merge_along_lanes(std::span<const Array> states, const Expr& round) {
  const Schedule& schedule = map_.schedule;
  const int lanes = order_.in_warp.lanes;
  const int warps = schedule.threads / lanes;
  const int count = order_.in_block.count;
  merge_lanes(states, 1, lanes);
  if (count == 1) return;

  std::vector<Expr> shared;
  for (const Array& state : states) {
    shared.push_back(builder_.declare_shared(name_for(state, "of_warp"), type_of(state),
                                             {(round ? 2 : 1) * schedule.tile_rows() * count}));
  }
  const auto place = [&](std::size_t i, const Expr& r, const Expr& warp) {
    const Expr bank = round ? round * schedule.tile_rows() : 0;
    return shared[i][(bank + map_.row_in_tile(r)) * count + warp];
  };
  const Expr lane = builder_.let("lane", map_.member % lanes);
  const Expr warp = (peers_ > 1 ? map_.part * warps : 0) + (warps > 1 ? map_.member / lanes : 0);
  await_peers();
  builder_.when(less(lane, peers_), [&] {
    map_.for_each_row([&](const Expr& r, const Expr& e) {
      for (std::size_t i = 0; i < states.size(); ++i) {
        const Expr value = states[i].at({r, e});
        if (peers_ == 1) {
          builder_.assign(place(i, r, warp), value);
        } else {
          builder_.evaluate(call("kw_send", {}, {address(place(i, r, warp)), lane, value}));
        }
      }
    });
  });
  peers_ == 1 ? builder_.barrier() : builder_.evaluate(call("kw_cluster_sync", {}));

  map_.for_each_row([&](const Expr& r, const Expr& e) {
    for (std::size_t i = 0; i < states.size(); ++i) {
      const auto state_at = [&](const Expr& index) { return place(i, r, index); };
      builder_.assign(states[i].at({r, e}),
                      gather(state_at, order_.in_block, lane % order_.in_block.lanes));
    }
  });
}

// Here a thread has many rows and shares each with distant threads. So the rows are dealt out
// afresh for the merging, a few neighbouring lanes to each, and the totals are then fetched back.
// With rows a to d, two teams of two threads and a vector of 2:
//
//     thread       0     1     2     3
//     has states   a b   c d   a b   c d    stored in `partial`, a line for each member of a team
//     merges       a a   b b   c c   d d    after a barrier; stored in `total`
//     reads back   a b   c d   a b   c d    after another
//
// In a cluster each block sends its totals to all, and the same is done once more with those.
void Combiner::merge_across_lanes(std::span<const Array> states) {
  const Schedule& schedule = map_.schedule;
  const int in_warp = order_.in_warp.count;
  const int count = order_.in_block.count;
  merge_lanes(states, schedule.teams, schedule.teams * in_warp);
  if (count * peers_ == 1) return;

  const std::int64_t rows = schedule.tile_rows();
  // A row's slot is its team's, then the next team's, which keeps neighbouring lanes apart in
  // banks.
  const auto slot_of = [&](const Expr& r, const Expr& e) {
    return (r * schedule.vector + e) * schedule.teams + map_.team;
  };
  std::vector<Expr> partial;
  std::vector<Expr> total;
  std::vector<Expr> of_block;
  for (const Array& state : states) {
    const Type& type = type_of(state);
    partial.push_back(builder_.declare_shared(name_for(state, "partial"), type, {count, rows + 1}));
    total.push_back(builder_.declare_shared(name_for(state, "total"), type, {rows}));
    if (peers_ == 1) continue;
    of_block.push_back(builder_.declare_shared(name_for(state, "of_block"), type, {peers_, rows}));
  }
  builder_.when(equal(map_.member % in_warp, 0), [&] {
    map_.for_each_row([&](const Expr& r, const Expr& e) {
      for (std::size_t i = 0; i < states.size(); ++i) {
        builder_.assign(partial[i][map_.member / in_warp][slot_of(r, e)], states[i].at({r, e}));
      }
    });
  });
  builder_.barrier();
  await_peers();

  const auto deal_rows = [&](MergeStep step, const std::vector<Expr>& from, bool sends) {
    const int at_once = schedule.block_threads() / step.lanes;
    builder_.unrolled("k", ceil_div(rows, at_once), [&](const Expr& k) {
      const Expr dealt = builder_.let("dealt", k * at_once + map_.thread / step.lanes);
      const bool is_even = rows % at_once == 0;
      const Expr slot = builder_.let("slot", is_even ? dealt : at_most(dealt, rows - 1));
      const Expr lane = builder_.let("lane", map_.thread % step.lanes);
      for (std::size_t i = 0; i < states.size(); ++i) {
        const auto state_at = [&](const Expr& index) { return from[i][index][slot]; };
        const Expr merged = builder_.let("merged", gather(state_at, step, lane));
        builder_.when(both(equal(lane, 0), is_even ? boolean(true) : less(dealt, rows)), [&] {
          if (!sends) return builder_.assign(total[i][slot], merged);
          builder_.unrolled("peer", peers_, [&](const Expr& peer) {
            builder_.evaluate(
                call("kw_send", {}, {address(of_block[i][map_.part][slot]), peer, merged}));
          });
        });
      }
    });
  };
  deal_rows(order_.in_block, partial, peers_ > 1);
  if (peers_ > 1) {
    builder_.evaluate(call("kw_cluster_sync", {}));
    deal_rows(order_.in_cluster, of_block, false);
  }
  builder_.barrier();
  map_.for_each_row([&](const Expr& r, const Expr& e) {
    for (std::size_t i = 0; i < states.size(); ++i) {
      builder_.assign(states[i].at({r, e}), total[i][slot_of(r, e)]);
    }
  });
}

void Combiner::merge_by_ticket(std::span<const Array> states, const std::function<void()>& then) {
  const Schedule& schedule = map_.schedule;
  const Extent& rows = map_.domain.rows;
  const auto add_buffer = [&](const std::string& name, DType dtype, const Extent& elements,
                              BufferRole role = BufferRole::scratch) {
    const BufferId buffer = builder_.scratch().add(name, dtype, elements, role);
    builder_.mark_shared_with_others(buffer);
    return builder_.write_to(buffer);
  };
  const Expr tickets =
      add_buffer("tickets", DType::u32, row_tiles(map_.domain, schedule), BufferRole::zeroed);
  std::vector<std::vector<Expr>> fields;
  for (const Array& state : states) {
    fields.emplace_back();
    for (const auto& [name, identity] : type_of(state).reducer.fields()) {
      fields.back().push_back(
          add_buffer("partial_" + name_for(state, name), identity.dtype, rows * schedule.split));
    }
  }
  const auto place = [&](const Expr& r, const Expr& e, const Expr& part) {
    const Expr row = map_.row(r) + e;
    return schedule.lanes == Lanes::columns ? row * schedule.split + part : part * rows + row;
  };

  builder_.comment("Each block publishes its states, and the last to do so merges them all.");
  builder_.when(equal(map_.member, 0), [&] {
    map_.for_each_row([&](const Expr& r, const Expr& e) {
      builder_.when(map_.has_row(r), [&] {
        for (std::size_t i = 0; i < states.size(); ++i) {
          auto pointer = fields[i].begin();
          for (const auto& [name, identity] : type_of(states[i]).reducer.fields()) {
            builder_.assign((*pointer++)[place(r, e, map_.part)],
                            member(states[i].at({r, e}), name, scalar(identity.dtype)));
          }
        }
      });
    });
  });
  const Expr is_last = builder_.declare_shared("is_last", scalar(DType::boolean), {1})[0];
  if (map_.target.dialect == Dialect::hip) builder_.evaluate(call("kw_publish", {}));
  builder_.barrier();
  builder_.when(equal(map_.thread, 0), [&] {
    builder_.assign(is_last, call("kw_is_last_to_arrive", scalar(DType::boolean),
                                  {tickets + map_.first_tile, schedule.split}));
  });
  builder_.barrier();
  builder_.when(is_last, [&] {
    map_.for_each_row([&](const Expr& r, const Expr& e) {
      for (const Array& state : states) {
        builder_.assign(state.at({r, e}), identity_of(type_of(state).reducer));
      }
    });
    builder_.loop("other", map_.member, schedule.split, schedule.threads, [&](const Expr& other) {
      map_.for_each_row([&](const Expr& r, const Expr& e) {
        for (std::size_t i = 0; i < states.size(); ++i) {
          std::vector<Expr> values;
          for (const Expr& pointer : fields[i]) values.push_back(pointer[place(r, e, other)]);
          builder_.evaluate(
              method(states[i].at({r, e}), "merge", {}, {aggregate(type_of(states[i]), values)}));
        }
      });
    });
    merge(states);
    then();
  });
}

}  // namespace kw::kir

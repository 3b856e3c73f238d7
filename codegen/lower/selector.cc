#include "codegen/lower/selector.h"

#include "codegen/lower/combine.h"

namespace kw::kir {

Selector::Selector(const ThreadMap& map, const Reducer& reducer)
    : map_(map),
      builder_(map.builder),
      reducer_(reducer),
      layout_(reducer, map.domain, map.schedule, map.target) {
  const int teams = map.schedule.teams;
  const Expr lists =
      builder_.declare_shared("candidates", state(reducer), {teams * layout_.length()});
  list_ = lists[map.team * layout_.length()];
  if (layout_.is_sorted_in_registers) return;
  const Expr counts = builder_.declare_shared("candidate_counts", scalar(DType::i32), {teams});
  floor_ = builder_.declare("floor", identity_of(reducer));
  count_ = counts[map.team];
}

std::vector<TemplateArgument> Selector::shape() const {
  const Schedule& schedule = map_.schedule;
  return {reducer_.k, layout_.capacity, schedule.threads, schedule.teams};
}

void Selector::offer(const Expr& terms, const Columns& columns) const {
  const Expr valid = columns.valid ? columns.valid : call("kw_every", {});
  const Expr first = convert(columns.first, DType::i32);
  const Expr step = convert(columns.step, DType::i32);
  if (layout_.is_sorted_in_registers) {
    return builder_.evaluate(call("kw_top_of_whole", {},
                                  {address(list_), map_.member, terms, valid, first, step},
                                  {reducer_.k, map_.schedule.threads, columns.width}));
  }
  // The columns at a row's ends have no iteration, and come last.
  if (columns.iteration) {
    builder_.when(equal(columns.iteration, 0), [&] {
      std::vector<TemplateArgument> arguments = shape();
      arguments.insert(arguments.end(), {columns.width, lanes_in_warp(map_.schedule, map_.target)});
      builder_.evaluate(call("kw_top_start", {},
                             {floor_, address(list_), count_, map_.member, terms, valid},
                             arguments));
    });
  }
  std::vector<TemplateArgument> arguments = shape();
  arguments.emplace_back(columns.width);
  builder_.evaluate(call("kw_top_offer", {},
                         {floor_, address(list_), count_, map_.member, terms, valid, first, step},
                         arguments));
}

void Selector::finish() const {
  if (layout_.is_sorted_in_registers) return;
  builder_.evaluate(
      call("kw_top_finish", {}, {floor_, address(list_), count_, map_.member}, shape()));
}

void Selector::store(const Store& store) const {
  const Value& result = map_.group.values[store.value];
  const bool is_index = result.as<Value::Result>()->member == "index";
  const Expr first = map_.position(store.access, {}, {});
  builder_.when(map_.has_row(0), [&] {
    builder_.loop("rank", map_.member, reducer_.k, map_.schedule.threads, [&](const Expr& rank) {
      const Expr entry = address(list_)[rank];
      const Expr value = is_index ? member(entry, "index", scalar(reducer_.index))
                                  : method(entry, "value", scalar(reducer_.dtype));
      const Expr ranked = builder_.let("ranked", convert(value, result.dtype));
      builder_.evaluate(call("kw_store", {},
                             {builder_.write_to(store.buffer) + (first + rank), address(ranked)},
                             {1}));
    });
  });
}

}  // namespace kw::kir

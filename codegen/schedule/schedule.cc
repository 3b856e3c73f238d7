#include "codegen/schedule/schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <span>
#include <type_traits>

#include "kernwright/error.h"
#include "support/suggest.h"
#include "support/text.h"

namespace kw {
namespace {

/// The heuristics compute with a given count before its legality is checked, so it is bounded here.
int largest_count(std::string_view knob) {
  if (knob == "blocks" || knob == "split" || knob == "columns") return 1 << 30;
  return knob == "vector" ? 16 : 1024;
}

using Words = std::vector<std::string_view>;
Words words(Lanes /*type*/) { return {"columns", "rows"}; }
Words words(Finish /*type*/) { return {"cluster", "ticket", "launch"}; }
Words words(Residency /*type*/) { return {"none", "registers", "shared", "launches"}; }
Words words(Factor /*type*/) { return {"none", "inner", "outer"}; }
Words words(Fusion /*type*/) {
  return {"separate", "rows", "merged", "staged", "factored", "nested", "unrolled"};
}
Words words(RowMap /*type*/) { return {"auto", "thread", "warp", "block"}; }
Words words(bool /*type*/) { return {"false", "true"}; }

template <class AnySchedule, class Visitor>
void for_each_knob(AnySchedule& schedule, Visitor visit) {
  visit("lanes", schedule.lanes);
  visit("vector", schedule.vector);
  visit("threads", schedule.threads);
  visit("teams", schedule.teams);
  visit("unroll", schedule.unroll);
  visit("row_unroll", schedule.row_unroll);
  visit("split", schedule.split);
  visit("finish", schedule.finish);
  visit("residency", schedule.residency);
  visit("online", schedule.online);
  visit("tile", schedule.tile);
  visit("halo", schedule.halo);
  visit("blocks", schedule.blocks);
  visit("occupancy", schedule.occupancy);
  visit("streaming", schedule.streaming);
  visit("streaming_stores", schedule.streaming_stores);
  visit("overlap", schedule.overlap);
  visit("columns", schedule.columns);
  visit("rfactor", schedule.rfactor);
  visit("share", schedule.share);
  visit("reverse", schedule.reverse);
}

bool read_count(std::string_view text, int& count) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  return error == std::errc{} && end == text.data() + text.size() && count >= 0;
}

template <class T>
void read_value(const Override& given, T& field) {
  if constexpr (std::is_same_v<T, int>) {
    static const Settings defaults = every_knob({});
    const int least = defaults.at(given.knob) == "0" ? 0 : 1;
    const int most = largest_count(given.knob);
    if (read_count(given.value, field) && field >= least && field <= most) return;
    throw InputError(fmt::format("the schedule's {} must be a whole number from {} to {}, not '{}'",
                                 given.knob, least, most, given.value));
  } else {
    const Words choices = words(field);
    auto index = std::ranges::find(choices, given.value) - choices.begin();
    if (std::is_same_v<T, bool> && (given.value == "0" || given.value == "1")) {
      index = given.value == "1" ? 1 : 0;
    }
    if (index == std::ssize(choices)) {
      throw InputError(fmt::format("the schedule's {} must be one of {}, not '{}'", given.knob,
                                   join_names(choices), given.value));
    }
    field = static_cast<T>(index);
  }
}

Override parse_override(std::string_view item) {
  const auto equals = item.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(fmt::format("a schedule is a list of key=value, but it holds '{}'", item));
  }
  std::string_view key = trimmed(item.substr(0, equals));
  int launch = 0;
  if (const auto dot = key.find('.'); dot != std::string_view::npos) {
    if (!read_count(key.substr(0, dot), launch) || launch == 0) {
      throw InputError(fmt::format("'{}' must start with a launch's number, counted from 1", key));
    }
    key.remove_prefix(dot + 1);
  }
  return {launch, std::string(key), std::string(trimmed(item.substr(equals + 1)))};
}

}  // namespace

Settings every_knob(const Schedule& schedule) {
  Settings knobs;
  for_each_knob(schedule, [&]<class T>(const char* name, T value) {
    if constexpr (std::is_same_v<T, int>) {
      knobs[name] = std::to_string(value);
    } else {
      knobs[name] = words(value)[static_cast<std::size_t>(value)];
    }
  });
  return knobs;
}

std::string to_string(const Schedule& schedule) {
  static const Settings defaults = every_knob({});
  const Settings knobs = every_knob(schedule);
  std::string text;
  for_each_knob(schedule, [&](const std::string& name, auto /*value*/) {
    if (knobs.at(name) == defaults.at(name) && name != "threads") return;
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, knobs.at(name));
  });
  return text;
}

std::string to_string(Fusion fusion) {
  return std::string(words(fusion)[static_cast<std::size_t>(fusion)]);
}

std::vector<Override> parse_overrides(std::string_view text) {
  std::vector<Override> overrides;
  for (const auto part : std::views::split(text, ',')) {
    const std::string_view item = trimmed({part.begin(), part.end()});
    if (!item.empty()) overrides.push_back(parse_override(item));
  }
  const ScheduleDraft checked(overrides);
  return overrides;
}

ScheduleDraft::ScheduleDraft(const std::vector<Override>& overrides) {
  for (const Override& given : overrides) {
    Words names;
    const auto visit = [&](std::string_view name, auto& field) {
      names.push_back(name);
      if (name != given.knob) return;
      read_value(given, field);
      given_.push_back(&field);
    };
    visit("map", policy_.map);
    visit("search", policy_.search);
    visit("join", policy_.join);
    visit("fusion", policy_.fusion);
    for_each_knob(schedule_, visit);
    if (std::ranges::count(names, given.knob) == 0) {
      throw InputError(fmt::format("unknown schedule knob '{}' (known: {}){}", given.knob,
                                   join_names(names), did_you_mean(given.knob, names)));
    }
  }
}

bool ScheduleDraft::is_given_at(const void* field) const {
  return std::ranges::count(given_, field) != 0;
}

}  // namespace kw

#include "harness/kernels/schedule_moves.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "codegen/schedule/legality.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

using Count = std::int64_t;

struct Knob {
  const char* name;
  int Schedule::* member;
};

constexpr Knob kVector{"vector", &Schedule::vector};
constexpr Knob kThreads{"threads", &Schedule::threads};
constexpr Knob kTeams{"teams", &Schedule::teams};
constexpr Knob kUnroll{"unroll", &Schedule::unroll};
constexpr Knob kRowUnroll{"row_unroll", &Schedule::row_unroll};
constexpr Knob kSplit{"split", &Schedule::split};
constexpr Knob kBlocks{"blocks", &Schedule::blocks};

/// One doubles and the other halves, so that a block, an iteration or the grid keeps its size.
constexpr std::pair<Knob, Knob> kTrades[] = {
    {kThreads, kUnroll},  {kThreads, kTeams}, {kThreads, kSplit},    {kUnroll, kSplit},
    {kTeams, kRowUnroll}, {kVector, kUnroll}, {kUnroll, kRowUnroll}, {kVector, kRowUnroll},
    {kVector, kTeams},    {kTeams, kBlocks},  {kThreads, kBlocks},   {kVector, kThreads}};

/// Blocks per SM for a grid of whole waves, which leaves no SM idle at the end.
constexpr Count kBlocksPerSm[] = {2, 4, 1, 3, 8, 6, 16, 32};

std::string flag(bool value) { return value ? "true" : "false"; }

/// The moves that change one launch.
class Mover {
 public:
  Mover(const Settings& from, const PlannedLaunch& launch, std::size_t number, const Target& target,
        std::vector<Move>& moves)
      : from_(from),
        domain_(launch.domain),
        schedule_(launch.schedule),
        alternatives_(launch.alternatives),
        prefix_(fmt::format("{}.", number)),
        target_(target),
        moves_(moves) {}

  void add_likeliest() {
    add("streaming", {{"streaming", flag(!schedule_.streaming)}});
    for (const Knob& knob : {kThreads, kUnroll, kSplit, kTeams, kRowUnroll, kBlocks, kVector}) {
      scale(knob, 2, 1);
      scale(knob, 1, 2);
    }
    change_algorithm();
    for (const auto& [first, second] : kTrades) {
      trade(first, second);
      trade(second, first);
    }
    fill_waves();
    bound_registers();
  }

  void add_rest() {
    add("overlap", {{"overlap", flag(!schedule_.overlap)}});
    add("reverse", {{"reverse", flag(!schedule_.reverse)}});
    if (domain_.passes > 1) add("online", {{"online", flag(!schedule_.online)}});
    if (schedule_.halo != 0) add("halo", {{"halo", "0"}});
    for (const Knob& knob : {kThreads, kUnroll, kSplit, kTeams, kRowUnroll}) {
      for (const auto& [times, over] : {std::pair(4, 1), {1, 4}, {3, 2}, {3, 4}}) {
        scale(knob, times, over);
      }
    }
  }

 private:
  void add(const std::string& label, const Settings& knobs) { add_to(from_, label, knobs); }

  void add_to(Settings settings, const std::string& label, const Settings& knobs) {
    for (const auto& [name, value] : knobs) settings[prefix_ + name] = value;
    moves_.push_back({prefix_ + label, std::move(settings)});
  }

  /// Without what was set for this launch and the later ones, for the heuristics to choose anew.
  void start_afresh(const std::string& label, const Settings& knobs) {
    const auto launch_of = [](const std::string& key) {
      return std::strtol(key.c_str(), nullptr, 10);
    };
    Settings earlier = from_;
    std::erase_if(earlier, [&](const auto& knob) {
      return launch_of(knob.first) >= launch_of(prefix_) && knob.first != prefix_ + "streaming";
    });
    add_to(std::move(earlier), label, knobs);
  }

  std::string scaled(const Knob& knob, Count times, Count over) const {
    return std::to_string(ceil_div(schedule_.*knob.member * times, over));
  }

  void scale(const Knob& knob, Count times, Count over) {
    if (schedule_.*knob.member == 0) return;
    add(fmt::format("{}*{}/{}", knob.name, times, over), {{knob.name, scaled(knob, times, over)}});
  }

  void trade(const Knob& up, const Knob& down) {
    if (schedule_.*up.member == 0 || schedule_.*down.member < 2) return;
    add(fmt::format("{} for {}", up.name, down.name),
        {{up.name, scaled(up, 2, 1)}, {down.name, scaled(down, 1, 2)}});
  }

  void change_algorithm() {
    for (const Settings& knobs : alternatives_) start_afresh(to_string(knobs), knobs);
    start_afresh("tile", {{"tile", flag(!schedule_.tile)}});
    if (domain_.stages == 0) return;
    if (domain_.passes > 1) {
      for (const char* place : {"registers", "shared", "none", "launches"}) {
        start_afresh(place, {{"residency", place}});
      }
    }
    for (const int blocks : {8, 4, 2, 16}) {
      Settings knobs{{"finish", "cluster"}, {"split", std::to_string(blocks)}};
      start_afresh(fmt::format("cluster of {}", blocks), knobs);
      knobs["residency"] = "registers";
      if (domain_.passes > 1) start_afresh(fmt::format("registers of {}", blocks), knobs);
    }
    if (schedule_.split > 1) {
      for (const char* place : {"ticket", "launch"}) start_afresh(place, {{"finish", place}});
      start_afresh("unsplit", {{"split", "1"}});
    }
    for (const char* map : {"block", "warp", "thread"}) start_afresh(map, {{"map", map}});
    start_afresh("lanes", {{"lanes", schedule_.lanes == Lanes::rows ? "columns" : "rows"}});
  }

  void fill_waves() {
    if (domain_.stages == 0) return;
    for (const Count per_sm : kBlocksPerSm) {
      const Count blocks = per_sm * target_.sm_count;
      const std::string label = fmt::format("{} per SM", per_sm);
      if (schedule_.blocks != 0) {
        add(label, {{"blocks", std::to_string(ceil_div(blocks, domain_.batches))}});
      } else if (const Count split = blocks / row_tiles(domain_, schedule_).hint(); split > 1) {
        add(label, {{"split", std::to_string(split)}});
      }
    }
  }

  void bound_registers() {
    const Count most =
        std::min(target_.threads_per_sm / schedule_.block_threads(), target_.blocks_per_sm);
    for (const Count eighths : {8, 6, 4, 5, 3, 0}) {
      add(fmt::format("occupancy {}/8", eighths),
          {{"occupancy", std::to_string(most * eighths / 8)}});
    }
  }

  const Settings& from_;
  const Domain& domain_;
  const Schedule& schedule_;
  const std::vector<Settings>& alternatives_;
  std::string prefix_;
  const Target& target_;
  std::vector<Move>& moves_;
};

std::vector<std::string> powers_of_two(Count most) {
  std::vector<std::string> values;
  for (Count value = 1; value <= most; value *= 2) values.push_back(std::to_string(value));
  return values;
}

std::vector<std::string> whole_waves(const Target& target, Count blocks_per_step) {
  std::vector<std::string> values;
  for (const Count per_sm : kBlocksPerSm) {
    const Count count = per_sm * target.sm_count / blocks_per_step;
    if (count > 16) values.push_back(std::to_string(count));
  }
  return values;
}

}  // namespace

std::vector<Move> schedule_moves(const Settings& from, const Plan& plan, const Target& target) {
  std::vector<Move> moves;
  for (const auto add : {&Mover::add_likeliest, &Mover::add_rest}) {
    for (std::size_t i = 0; i < plan.launches.size(); ++i) {
      (Mover(from, plan.launches[i], i + 1, target, moves).*add)();
    }
  }
  for (const Fusion fusion : kFusions) {
    if (fusion != plan.fusion)
      moves.push_back({to_string(fusion), {{"fusion", to_string(fusion)}}});
  }
  return moves;
}

std::vector<SearchAxis> schedule_axes(const Plan& plan, const Target& target) {
  std::vector<SearchAxis> axes;
  for (std::size_t i = 0; i < plan.launches.size(); ++i) {
    const Domain& domain = plan.launches[i].domain;
    const Schedule& usual = plan.launches[i].schedule;
    const auto add = [&](const char* knob, std::vector<std::string> values) {
      values.insert(values.begin(), "");
      axes.push_back({fmt::format("{}.{}", i + 1, knob), std::move(values)});
    };
    const auto up_to = [](Count most, Count extent) {
      return powers_of_two(std::min(most, ceil_pow2(extent)));
    };
    add("threads", up_to(target.max_block_threads, domain.columns.hint()));
    add("unroll", up_to(16, domain.columns.hint()));
    add("teams", up_to(target.max_block_threads / 2, domain.rows.hint()));
    add("row_unroll", up_to(8, domain.rows.hint()));
    add("vector", powers_of_two(kVectorBytes / domain.widest_bytes));
    add("streaming", {flag(!usual.streaming)});
    add("tile", {flag(!usual.tile)});
    if (target.dialect == Dialect::cuda) add("occupancy", {"1", "2", "3", "4", "6", "8"});
    if (usual.overlap) add("overlap", {"false"});
    if (usual.halo != 0) add("halo", {"0"});
    if (usual.blocks != 0) add("blocks", whole_waves(target, 1));
    if (domain.stages == 0 || usual.blocks != 0) continue;
    std::vector<std::string> splits = up_to(16, domain.columns.hint());
    std::ranges::copy(whole_waves(target, std::max<Count>(row_tiles(domain, usual).hint(), 1)),
                      std::back_inserter(splits));
    add("split", std::move(splits));
    add("finish", {"cluster", "ticket", "launch"});
    add("lanes", {usual.lanes == Lanes::rows ? "columns" : "rows"});
    if (domain.passes < 2) continue;
    add("residency", {"registers", "shared", "none", "launches"});
    add("online", {"true", "false"});
  }
  return axes;
}

std::string schedule_family(const Settings& settings) {
  Settings choices = settings;
  std::erase_if(choices, [](const auto& knob) {
    return std::ranges::none_of(
        std::array{"residency", "finish", "lanes", "tile", "map", "rfactor", "share", "fusion"},
        [&](const char* name) { return knob.first.ends_with(name); });
  });
  return to_string(choices);
}

}  // namespace kw

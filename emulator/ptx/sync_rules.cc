#include <array>

#include "emulator/ptx/async_rules.h"
#include "emulator/ptx/warp_rules.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;

void cluster_barrier(Instruction& in) {
  const bool relaxed = in.take_one_of({"relaxed", "release", "acquire"}) == 0;
  const bool wait = in.take_required({"arrive", "wait"}) == 1;
  const char* arrive = relaxed ? "__kw_cluster_arrive_relaxed" : "__kw_cluster_arrive";
  call_hook(in.builder(), wait ? "__kw_cluster_wait" : arrive);
}

/// `bar` promises that all threads use the same instruction, and `barrier` only with `.aligned`.
void barrier(Instruction& in) {
  enum Mode : std::uint8_t { arrive, sync, reduce };
  enum Reduction : std::uint8_t { count, any, all };
  Builder& builder = in.builder();
  const bool aligned = in.take("aligned") || in.opcode() == "bar";
  if (in.take("cluster")) return cluster_barrier(in);
  const auto mode = static_cast<Mode>(in.take_required({"arrive", "sync", "red"}));
  if (in.take("warp")) {
    warp_operation(builder, WarpOp::sync, in.read(0, kB32), builder.getInt32(0));
    return;
  }
  in.take("cta");
  Reduction reduction = count;
  Value* vote = builder.getFalse();
  if (mode == reduce) {
    in.take_type();
    reduction = static_cast<Reduction>(in.take_required({"popc", "or", "and"}));
    vote = in.read(in.operand_count() - 1, kPredicate);
    if (reduction == all) vote = builder.CreateNot(vote);
  }
  llvm::Type* word = builder.getInt32Ty();
  vote = builder.CreateZExt(vote, word);
  const std::size_t first = mode == reduce ? 1 : 0;
  Value* name = in.read(first, kB32);
  Value* votes = nullptr;
  if (mode == arrive || in.operand_count() == 2 + 2 * first) {
    Value* waits = builder.getInt32(mode == arrive ? 0 : 1);
    votes = call_hook(builder, "__kw_named_barrier", {name, in.read(first + 1, kB32), waits, vote},
                      word);
  } else {
    votes = aligned ? call_hook(builder, "__kw_barrier", {vote}, word)
                    : call_hook(builder, "__kw_unaligned_barrier", {name, vote}, word);
  }
  if (mode != reduce) return;
  if (reduction == count) return in.write(votes);
  in.write(reduction == any ? builder.CreateIsNotNull(votes) : builder.CreateIsNull(votes));
}

void fence(Instruction& in) {
  if (in.take("proxy")) return proxy_fence(in);
  // These are taken for fences of all memory.
  in.take_one_of({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  const bool only_acquires = in.take_one_of({"acquire", "sc", "acq_rel", "release"}) == 0;
  const std::size_t scope = in.take("gl") ? static_cast<std::size_t>(Scope::device)
                                          : in.take_required({"cta", "cluster", "gpu", "sys"});
  if (in.take("mbarrier_init")) {
    call_hook(in.builder(), "__kw_release_inits");
  } else if (only_acquires) {
    call_hook(in.builder(), "__kw_acquire");
  } else {
    call_hook(in.builder(), "__kw_fence", {in.builder().getInt32(scope)});
  }
}

void grid_dependency(Instruction& in) {
  const bool waits = in.take_required({"wait", "launch_dependents"}) == 0;
  call_hook(in.builder(), waits ? "__kw_await_last_launch" : "__kw_release_next_launch");
}

constexpr auto kSyncRules = std::to_array<Rule>({
    {"bar", barrier},
    {"barrier", barrier},
    {"fence", fence},
    {"membar", fence},
    {"griddepcontrol", grid_dependency},
});

}  // namespace

std::span<const Rule> sync_rules() { return kSyncRules; }

}  // namespace kw::emulator::ptx

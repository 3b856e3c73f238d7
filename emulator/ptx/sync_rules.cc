#include <array>

#include "emulator/ptx/instruction.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;

/// With a null `mask`, among the converged lanes.
Value* warp_operation(Builder& builder, WarpOp op, Value* mask, Value* value, Value* source_lane) {
  const Lanes lanes = mask == nullptr ? Lanes::converged : Lanes::named;
  llvm::Type* wide = builder.getInt64Ty();
  Value* result = call_hook(
      builder, "__kw_warp",
      {builder.getInt32(static_cast<unsigned>(op)), builder.getInt32(static_cast<unsigned>(lanes)),
       mask == nullptr ? builder.getInt64(0) : builder.CreateZExt(mask, wide),
       builder.CreateZExt(value, wide), source_lane},
      wide);
  return builder.CreateTrunc(result, builder.getInt32Ty());
}

void barrier(Instruction& in) {
  Builder& builder = in.builder();
  Value* zero = builder.getInt32(0);
  in.take("aligned");
  if (in.take("cluster")) {
    const bool relaxed = in.take_one_of({"relaxed", "release", "acquire"}) == 0;
    const bool wait = in.take_required({"arrive", "wait"}) == 1;
    const char* arrive = relaxed ? "__kw_cluster_arrive_relaxed" : "__kw_cluster_arrive";
    call_hook(builder, wait ? "__kw_cluster_wait" : arrive);
    return;
  }
  const bool waits = in.take_required({"arrive", "sync"}) == 1;
  in.take("cta");
  if (in.operand_count() == 2) {
    call_hook(builder, "__kw_named_barrier",
              {in.read(0, kB32), in.read(1, kB32), builder.getInt32(waits ? 1 : 0)});
    return;
  }
  in.require(waits && in.operand_count() == 1);
  if (in.take("warp")) {
    warp_operation(builder, WarpOp::sync, in.read(0, kB32), zero, zero);
    return;
  }
  call_hook(builder, "__kw_barrier", {zero}, builder.getInt32Ty());
}

void fence(Instruction& in) {
  in.take_one_of({"sc", "acq_rel", "acquire", "release"});
  const std::size_t scope = in.take("gl") ? static_cast<std::size_t>(Scope::device)
                                          : in.take_required({"cta", "cluster", "gpu", "sys"});
  call_hook(in.builder(), "__kw_fence", {in.builder().getInt32(scope)});
}

void shuffle(Instruction& in) {
  enum Mode : std::uint8_t { up, down, butterfly, index };
  Builder& builder = in.builder();
  in.require(in.take("sync") && in.take("b32"));
  const auto mode = static_cast<Mode>(in.take_required({"up", "down", "bfly", "idx"}));
  Value* lane = in.special(Register::lane);
  Value* argument = builder.CreateAnd(in.read(2, kB32), 31);
  Value* control = in.read(3, kB32);
  Value* segment = builder.CreateAnd(builder.CreateLShr(control, 8), 31);
  Value* within = builder.CreateXor(segment, 31);
  Value* first = builder.CreateAnd(lane, segment);
  Value* bound = builder.CreateOr(first, builder.CreateAnd(control, within));
  const std::array sources = {builder.CreateSub(lane, argument), builder.CreateAdd(lane, argument),
                              builder.CreateXor(lane, argument),
                              builder.CreateOr(first, builder.CreateAnd(argument, within))};
  Value* source = sources.at(mode);
  Value* in_range =
      mode == up ? builder.CreateICmpSGE(source, bound) : builder.CreateICmpSLE(source, bound);
  Value* result = warp_operation(builder, WarpOp::shuffle, in.read(4, kB32), in.read(1, kB32),
                                 builder.CreateSelect(in_range, source, lane));
  const Operand& to = in.operand(0);
  in.write(to.kind == Operand::Kind::pair ? to.parts[0] : to, result);
  if (to.kind == Operand::Kind::pair) in.write(to.parts[1], in_range);
}

void vote(Instruction& in) {
  enum Mode : std::uint8_t { ballot, any, all };
  Builder& builder = in.builder();
  in.require(in.take("sync"));
  in.take_type();
  const auto mode = static_cast<Mode>(in.take_required({"ballot", "any", "all"}));
  Value* predicate = in.read(1, kPredicate);
  Value* lanes =
      warp_operation(builder, WarpOp::ballot, in.read(2, kB32),
                     mode == all ? builder.CreateNot(predicate) : predicate, builder.getInt32(0));
  if (mode == ballot) {
    in.write(lanes);
  } else {
    in.write(mode == all ? builder.CreateIsNull(lanes) : builder.CreateIsNotNull(lanes));
  }
}

/// Takes the value of each other lane in turn; a lane that takes no part is replaced by this one.
void reduce_lanes(Instruction& in) {
  enum Mode : std::uint8_t { add, bit_and, bit_or, bit_xor, least, most };
  Builder& builder = in.builder();
  in.require(in.take("sync"));
  const auto mode = static_cast<Mode>(in.take_required({"add", "and", "or", "xor", "min", "max"}));
  const bool sign = in.take_required({"s32", "u32", "b32"}) == 0;
  Value* own = in.read(1, kB32);
  Value* mask = in.read(2, kB32);
  Value* lanes =
      warp_operation(builder, WarpOp::ballot, mask, builder.getTrue(), builder.getInt32(0));
  Value* lane = in.special(Register::lane);
  Value* result = own;
  for (unsigned step = 1; step < 32; ++step) {
    Value* source = builder.CreateXor(lane, step);
    Value* present = in.extract(builder.CreateLShr(lanes, source), 0, 1);
    Value* other = warp_operation(builder, WarpOp::shuffle, mask, own,
                                  builder.CreateSelect(present, source, lane));
    Value* next = nullptr;
    if (mode < least) {
      using Op = llvm::Instruction;
      next = builder.CreateBinOp(std::array{Op::Add, Op::And, Op::Or, Op::Xor}.at(mode), result,
                                 other);
    } else {
      Value* less =
          sign ? builder.CreateICmpSLT(other, result) : builder.CreateICmpULT(other, result);
      next = mode == least ? builder.CreateSelect(less, other, result)
                           : builder.CreateSelect(less, result, other);
    }
    result = builder.CreateSelect(present, next, result);
  }
  in.write(result);
}

void active_mask(Instruction& in) {
  Builder& builder = in.builder();
  in.require(in.take("b32"));
  in.write(
      warp_operation(builder, WarpOp::ballot, nullptr, builder.getTrue(), builder.getInt32(0)));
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
    {"shfl", shuffle},
    {"vote", vote},
    {"redux", reduce_lanes},
    {"activemask", active_mask},
    {"trap", [](Instruction& in) { call_hook(in.builder(), "__kw_trap"); }},
    {"griddepcontrol", grid_dependency},
    // Every loop gives other threads their turn.
    {"nanosleep", [](Instruction& in) { in.take_type(); }},
});

}  // namespace

std::span<const Rule> sync_rules() { return kSyncRules; }

}  // namespace kw::emulator::ptx

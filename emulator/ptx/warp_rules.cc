#include "emulator/ptx/warp_rules.h"

#include <array>

#include "emulator/ptx/addresses.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;

/// The forms without `.sync`, from before Volta, have no mask.
Value* take_mask(Instruction& in, std::size_t index) {
  return in.take("sync") ? in.read(index, kB32) : nullptr;
}

Value* ballot(Instruction& in, Value* mask, Value* predicate) {
  return in.extract(warp_operation(in.builder(), WarpOp::ballot, mask, predicate), 0, 32);
}

void shuffle(Instruction& in) {
  enum Mode : std::uint8_t { up, down, butterfly, index };
  Builder& builder = in.builder();
  in.require(in.take("b32"));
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
  Value* result = warp_operation(builder, WarpOp::shuffle, take_mask(in, 4), in.read(1, kB32),
                                 builder.CreateSelect(in_range, source, lane));
  in.write_pair(in.extract(result, 0, 32), in_range);
}

void vote(Instruction& in) {
  enum Mode : std::uint8_t { each, any, all, uniform };
  Builder& builder = in.builder();
  in.take_type();
  const auto mode = static_cast<Mode>(in.take_required({"ballot", "any", "all", "uni"}));
  Value* mask = take_mask(in, 2);
  Value* predicate = in.read(1, kPredicate);
  if (mode == each) return in.write(ballot(in, mask, predicate));
  const auto some = [&](Value* truth) { return builder.CreateIsNotNull(ballot(in, mask, truth)); };
  if (mode == any) return in.write(some(predicate));
  Value* dissent = some(builder.CreateNot(predicate));
  in.write(builder.CreateNot(mode == all ? dissent : builder.CreateAnd(dissent, some(predicate))));
}

void match_lanes(Instruction& in) {
  Builder& builder = in.builder();
  const bool all = in.take_required({"any", "all"}) == 1;
  Value* mask = take_mask(in, 2);
  Value* equal = in.extract(
      warp_operation(builder, WarpOp::match, mask, in.read(1, in.take_integer_type())), 0, 32);
  if (!all) return in.write(equal);
  Value* agreed = builder.CreateICmpEQ(equal, ballot(in, mask, builder.getTrue()));
  in.write_pair(builder.CreateSelect(agreed, equal, builder.getInt32(0)), agreed);
}

void reduce_lanes(Instruction& in) {
  constexpr std::array kOps = {WarpOp::add,     WarpOp::bit_and, WarpOp::bit_or,
                               WarpOp::bit_xor, WarpOp::min,     WarpOp::max};
  Builder& builder = in.builder();
  const WarpOp op = kOps.at(in.take_required({"add", "and", "or", "xor", "min", "max"}));
  const bool sign = in.take_required({"s32", "u32", "b32"}) == 0;
  Value* own = builder.CreateIntCast(in.read(1, kB32), builder.getInt64Ty(), sign);
  in.write(in.extract(warp_operation(builder, op, take_mask(in, 2), own), 0, 32));
}

void active_mask(Instruction& in) {
  in.require(in.take("b32"));
  in.write(ballot(in, nullptr, in.builder().getTrue()));
}

void elect(Instruction& in) {
  Builder& builder = in.builder();
  Value* leader = builder.CreateBinaryIntrinsic(
      llvm::Intrinsic::cttz, ballot(in, take_mask(in, 1), builder.getTrue()), builder.getFalse());
  in.write_pair(leader, builder.CreateICmpEQ(leader, in.special(Register::lane)));
}

/// An 8 by 8 matrix of 16-bit elements is spread over a warp: lane 4r + c holds elements 2c and
/// 2c + 1 of row r.
struct LaneOfMatrix {
  explicit LaneOfMatrix(Instruction& in) : builder(in.builder()), transposed(in.take("trans")) {
    in.require(in.take("sync") && in.take("aligned") && in.take("m8n8") && in.take("b16"));
    Value* lane = in.special(Register::lane);
    row = builder.CreateLShr(lane, 2);
    column = builder.CreateShl(builder.CreateAnd(lane, 3), 1);
  }

  Value* from_lane(Value* value, Value* lane) const {
    return warp_operation(builder, WarpOp::shuffle, builder.getInt32(-1), value, lane);
  }

  Builder& builder;
  bool transposed;
  Value* row = nullptr;
  Value* column = nullptr;
};

void transpose_matrix(Instruction& in) {
  Builder& builder = in.builder();
  const LaneOfMatrix own(in);
  in.require(own.transposed);
  llvm::SmallVector<Value*> halves;
  for (unsigned half = 0; half < 2; ++half) {
    Value* holder = builder.CreateOr(builder.CreateShl(builder.CreateOr(own.column, half), 2),
                                     builder.CreateLShr(own.row, 1));
    Value* pair = in.extract(own.from_lane(in.read(1, kB32), holder), 0, 32);
    halves.push_back(in.extract(
        builder.CreateLShr(pair, builder.CreateShl(builder.CreateAnd(own.row, 1), 4)), 0, 16));
  }
  in.write(in.join(halves));
}

/// `ldmatrix` and `stmatrix`. Lane 8m + r names row r of matrix m. Each lane asks for the rows that
/// it has elements of, and moves those itself.
template <bool Stores>
void move_matrices(Instruction& in) {
  Builder& builder = in.builder();
  const LaneOfMatrix own(in);
  const unsigned count = 1U << in.take_required({"x1", "x2", "x4"});
  const std::vector<Operand> registers = in.elements(in.operand(Stores ? 1 : 0), count);
  Value* named =
      builder.CreatePtrToInt(pointer(in, Stores ? 0 : 1, take_window(in)), builder.getInt64Ty());
  Value* is_used = builder.CreateICmpULT(in.special(Register::lane), builder.getInt32(8 * count));
  require_aligned_row(in, builder.CreateSelect(is_used, named, builder.getInt64(0)));

  const unsigned pieces = own.transposed ? 2 : 1;
  llvm::Type* type = builder.getIntNTy(32 / pieces);
  const llvm::Align alignment(4 / pieces);
  for (unsigned matrix = 0; matrix < count; ++matrix) {
    llvm::SmallVector<Value*> loaded;
    for (unsigned piece = 0; piece < pieces; ++piece) {
      Value* row = own.transposed ? builder.CreateOr(own.column, piece) : own.row;
      Value* start = own.from_lane(named, builder.CreateOr(row, std::uint64_t{8} * matrix));
      Value* place =
          builder.CreateGEP(builder.getInt16Ty(), builder.CreateIntToPtr(start, builder.getPtrTy()),
                            own.transposed ? own.row : own.column);
      llvm::Instruction* access = nullptr;
      if (Stores) {
        Value* value = in.extract(in.read(registers[matrix], kB32), piece, 32 / pieces);
        access = builder.CreateAlignedStore(value, place, alignment);
      } else {
        access = builder.CreateAlignedLoad(type, place, alignment);
        loaded.push_back(access);
      }
      set_space(*access, Space::shared);
    }
    if (!Stores) in.write(registers[matrix], in.join(loaded));
  }
}

constexpr auto kWarpRules = std::to_array<Rule>({
    {"shfl", shuffle},
    {"vote", vote},
    {"match", match_lanes},
    {"redux", reduce_lanes},
    {"activemask", active_mask},
    {"elect", elect},
    {"movmatrix", transpose_matrix},
    {"ldmatrix", move_matrices<false>},
    {"stmatrix", move_matrices<true>},
});

}  // namespace

std::span<const Rule> warp_rules() { return kWarpRules; }

void require_aligned_row(Instruction& in, Value* row) {
  Builder& builder = in.builder();
  llvm::BasicBlock* misaligned = in.frame().add_block();
  llvm::BasicBlock* after = in.frame().add_block();
  builder.CreateCondBr(builder.CreateIsNull(builder.CreateAnd(row, 15)), after, misaligned);
  in.frame().continue_in(*misaligned);
  builder.CreateAlignedLoad(builder.getInt128Ty(), builder.CreateIntToPtr(row, builder.getPtrTy()),
                            llvm::Align(16));
  in.frame().continue_in(*after);
}

void sync_warp(Builder& builder) {
  warp_operation(builder, WarpOp::sync, builder.getInt32(-1), builder.getInt32(0));
}

Value* warp_operation(Builder& builder, WarpOp op, Value* mask, Value* value, Value* source_lane) {
  const Lanes lanes = mask == nullptr ? Lanes::converged : Lanes::named;
  llvm::Type* wide = builder.getInt64Ty();
  return call_hook(
      builder, "__kw_warp",
      {builder.getInt32(static_cast<unsigned>(op)), builder.getInt32(static_cast<unsigned>(lanes)),
       mask == nullptr ? builder.getInt64(0) : builder.CreateZExt(mask, wide),
       builder.CreateZExt(value, wide), source_lane == nullptr ? builder.getInt32(0) : source_lane},
      wide);
}

}  // namespace kw::emulator::ptx

#include <array>

#include "emulator/ptx/arithmetic.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;

/// Saturates two integers, and shifts them into the low end of the third source.
void pack_integers(Instruction& in) {
  Builder& builder = in.builder();
  const std::size_t choice = in.take_required({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  const unsigned bits = 2U << choice / 2;
  in.require(in.take("sat") && in.take("s32"));
  const auto field = [&](std::size_t index) {
    return in.extract(saturated(builder, in.read(index, kB32), bits, choice % 2 == 1), 0, bits);
  };
  Value* packed = builder.CreateZExt(in.join({field(2), field(1)}), builder.getInt32Ty());
  if (bits < 16) {
    in.require(in.take("b32"));
    packed = builder.CreateOr(packed, builder.CreateShl(in.read(3, kB32), std::uint64_t{2} * bits));
  }
  in.write(packed);
}

/// A tf32 is an f32 whose low 13 bits are zero.
void round_to_tf32(Instruction& in) {
  enum Mode : std::uint8_t { ties_away, ties_even, toward_zero };
  Builder& builder = in.builder();
  const auto mode = static_cast<Mode>(in.take_required({"rna", "rn", "rz"}));
  in.require(in.take("f32"));
  Value* bits = in.read(1, kB32);
  Value* magnitude = builder.CreateAnd(bits, 0x7fff'ffff);
  Value* infinity = builder.getInt32(0x7f80'0000);
  Value* is_nan = builder.CreateICmpUGT(magnitude, infinity);
  if (mode != toward_zero) {
    Value* up = mode == ties_away ? builder.getInt32(1)
                                  : builder.CreateAnd(builder.CreateLShr(bits, 13), 1);
    magnitude = builder.CreateSelect(
        is_nan, magnitude,
        builder.CreateAdd(magnitude, builder.CreateAdd(up, builder.getInt32(0xfff))));
  }
  if (in.take("satfinite")) {
    magnitude = builder.CreateSelect(builder.CreateICmpULT(magnitude, infinity), magnitude,
                                     builder.CreateSub(magnitude, builder.getInt32(0x2000)));
  }
  Value* result = builder.CreateOr(magnitude, builder.CreateAnd(bits, 0x8000'0000));
  if (in.take("relu"))
    result = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, result, builder.getInt32(0));
  // `.rna` only cuts a NaN short, and so may leave a number.
  if (mode != ties_away)
    result = builder.CreateSelect(is_nan, builder.getInt32(0x7fff'ffff), result);
  in.write(builder.CreateAnd(result, 0xffff'e000));
}

void convert(Instruction& in) {
  if (in.take("pack")) return pack_integers(in);
  if (in.take("tf32")) return round_to_tf32(in);
  const Type to = in.take_type();
  const Type from = in.take_type();
  for (const Type& type : {to, from}) in.require(type.bits >= 8 && type.bits <= 64);
  NumericOp op{Arithmetic::convert, to.number, from.number,
               take_rounding(in).value_or(Rounding::rn), take_flags(in)};
  if (const auto whole = in.take_one_of({"rni", "rzi", "rmi", "rpi"})) {
    op.arithmetic = Arithmetic::round;
    op.rounding = static_cast<Rounding>(*whole);
  }
  in.require(to.lanes >= from.lanes && in.operand_count() == 1 + to.lanes / from.lanes);
  const bool only_resizes = !is_float(to.number) && !is_float(from.number) && op.flags == 0;
  llvm::SmallVector<Value*> results;
  for (unsigned lane = 0; lane < to.lanes; ++lane) {
    // Of two scalar sources, the first goes to the upper half.
    Value* source = from.lanes == 1 ? in.read(to.lanes - lane, from)
                                    : in.extract(in.read(1, from), lane, from.lane_bits());
    results.push_back(
        only_resizes ? in.builder().CreateIntCast(source, in.builder().getIntNTy(to.lane_bits()),
                                                  is_signed(from.number))
                     : compute(in, op, {source}, to.lane_bits()));
  }
  in.write(in.join(results), is_signed(to.number));
}

constexpr auto kConversionRules = std::to_array<Rule>({{"cvt", convert}});

}  // namespace

std::span<const Rule> conversion_rules() { return kConversionRules; }

}  // namespace kw::emulator::ptx

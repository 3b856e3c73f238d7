#include <array>

#include "emulator/ptx/arithmetic.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;
using Op = llvm::Instruction;
namespace intrinsic = llvm::Intrinsic;

template <Op::BinaryOps Logic>
void logic(Instruction& in) {
  const Type type = in.take_type();
  in.write(in.builder().CreateBinOp(Logic, in.read(1, type), in.read(2, type)));
}

void invert(Instruction& in) { in.write(in.builder().CreateNot(in.read(1, in.take_type()))); }
void is_zero(Instruction& in) { in.write(in.builder().CreateIsNull(in.read(1, in.take_type()))); }

/// The fourth source is a truth table. A predicate may tell whether any bit of the result is set.
void logic3(Instruction& in) {
  Builder& builder = in.builder();
  const auto combines = in.take_one_of({"and", "or"});
  in.require(in.take("b32") && in.operand_count() == (combines ? 6 : 5));
  Value* result = builder.getInt32(0);
  for (unsigned row = 0; row < 8; ++row) {
    Value* term = builder.CreateSExt(in.extract(in.read(4, kB32), row, 1), builder.getInt32Ty());
    for (unsigned input = 0; input < 3; ++input) {
      Value* value = in.read(1 + input, kB32);
      term =
          builder.CreateAnd(term, (row >> (2 - input) & 1) != 0 ? value : builder.CreateNot(value));
    }
    result = builder.CreateOr(result, term);
  }
  if (!combines) return in.write(result);
  in.write_pair(
      result, builder.CreateBinOp(combines == 0 ? Op::And : Op::Or, builder.CreateIsNotNull(result),
                                  in.read(5, kPredicate)));
}

template <intrinsic::ID Id>
void count_bits(Instruction& in) {
  Value* value = in.read(1, in.take_integer_type());
  Builder& builder = in.builder();
  in.write(Id == intrinsic::ctlz ? builder.CreateBinaryIntrinsic(Id, value, builder.getFalse())
                                 : builder.CreateUnaryIntrinsic(Id, value));
}

/// A shift by the width or more leaves only the fill.
Value* shifted(Builder& builder, Op::BinaryOps direction, Value* value, Value* count) {
  const unsigned bits = value->getType()->getIntegerBitWidth();
  Value* bounded = builder.CreateZExtOrTrunc(at_most(builder, count, bits - 1), value->getType());
  Value* result = builder.CreateBinOp(direction, value, bounded);
  if (direction == Op::AShr) return result;
  return builder.CreateSelect(builder.CreateICmpULT(count, builder.getInt32(bits)), result,
                              builder.getIntN(bits, 0));
}

/// The lowest `count` bits.
Value* low_ones(Builder& builder, const Type& type, Value* count) {
  Value* ones = llvm::Constant::getAllOnesValue(builder.getIntNTy(type.bits));
  return builder.CreateNot(shifted(builder, Op::Shl, ones, count));
}

void shift(Instruction& in) {
  const Type type = in.take_integer_type();
  const Op::BinaryOps right = is_signed(type.number) ? Op::AShr : Op::LShr;
  in.write(shifted(in.builder(), in.opcode() == "shl" ? Op::Shl : right, in.read(1, type),
                   in.read(2, kB32)));
}

/// A count that `.wrap` takes modulo 32, and `.clamp` holds at 32.
Value* read_count(Instruction& in, std::size_t index, bool clamps) {
  Value* count = in.read(index, kB32);
  return clamps ? at_most(in.builder(), count, 32) : in.builder().CreateAnd(count, 31);
}

bool take_clamp(Instruction& in) { return in.take_required({"wrap", "clamp"}) == 1; }

void funnel_shift(Instruction& in) {
  in.require(in.take("b32"));
  const bool left = in.take_required({"r", "l"}) == 1;
  Value* both = in.join({in.read(1, kB32), in.read(2, kB32)});
  Value* count = in.builder().CreateZExt(read_count(in, 3, take_clamp(in)), both->getType());
  in.write(in.extract(in.builder().CreateBinOp(left ? Op::Shl : Op::LShr, both, count),
                      left ? 1 : 0, 32));
}

/// The top bit of a selector spreads the chosen byte's sign.
void permute(Instruction& in) {
  // In a mode, the low two bits of the last source choose among four sets of selectors.
  constexpr std::array<std::uint64_t, 6> kModes = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670,
                                                   0x3333'2222'1111'0000, 0x3333'3222'3211'3210,
                                                   0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  Builder& builder = in.builder();
  in.require(in.take("b32"));
  Value* bytes = in.join({in.read(1, kB32), in.read(2, kB32)});
  Value* selectors = in.read(3, kB64);
  if (const auto mode = in.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    selectors = builder.CreateLShr(builder.getInt64(kModes.at(*mode)),
                                   builder.CreateShl(builder.CreateAnd(selectors, 3), 4));
  }
  llvm::SmallVector<Value*> chosen;
  for (std::uint64_t index = 0; index < 4; ++index) {
    Value* selector = builder.CreateLShr(selectors, 4 * index);
    Value* position = builder.CreateShl(builder.CreateAnd(selector, 7), 3);
    Value* byte = in.extract(builder.CreateLShr(bytes, position), 0, 8);
    chosen.push_back(
        builder.CreateSelect(in.extract(selector, 3, 1), builder.CreateAShr(byte, 7), byte));
  }
  in.write(in.join(chosen));
}

/// The lowest `length` bits, extended as the type is.
Value* extended(Builder& builder, const Type& type, Value* value, Value* length) {
  Value* unused =
      builder.CreateSub(builder.getInt32(type.bits), at_most(builder, length, type.bits));
  return shifted(builder, is_signed(type.number) ? Op::AShr : Op::LShr,
                 shifted(builder, Op::Shl, value, unused), unused);
}

Value* read_byte(Instruction& in, std::size_t index) {
  return in.builder().CreateAnd(in.read(index, kB32), 0xff);
}

void extract_field(Instruction& in) {
  Builder& builder = in.builder();
  const Type type = in.take_integer_type();
  Value* from_start = shifted(builder, is_signed(type.number) ? Op::AShr : Op::LShr,
                              in.read(1, type), read_byte(in, 2));
  in.write(extended(builder, type, from_start, read_byte(in, 3)));
}

void insert_field(Instruction& in) {
  Builder& builder = in.builder();
  const Type type = in.take_integer_type();
  Value* start = read_byte(in, 3);
  Value* mask = shifted(builder, Op::Shl, low_ones(builder, type, read_byte(in, 4)), start);
  Value* field = builder.CreateAnd(shifted(builder, Op::Shl, in.read(1, type), start), mask);
  in.write(builder.CreateOr(field, builder.CreateAnd(in.read(2, type), builder.CreateNot(mask))));
}

void extend_field(Instruction& in) {
  const Type type = in.take_integer_type();
  in.write(extended(in.builder(), type, in.read(1, type), read_count(in, 2, take_clamp(in))));
}

void bit_mask(Instruction& in) {
  in.require(in.take("b32"));
  const bool clamps = take_clamp(in);
  in.write(shifted(in.builder(), Op::Shl, low_ones(in.builder(), kB32, read_count(in, 2, clamps)),
                   read_count(in, 1, clamps)));
}

/// The highest bit that differs from the sign, or -1. `.shiftamt` counts it from the top.
void find_top_bit(Instruction& in) {
  Builder& builder = in.builder();
  const Type type = in.take_integer_type();
  Value* value = in.read(1, type);
  if (is_signed(type.number))
    value = builder.CreateXor(value, builder.CreateAShr(value, type.bits - 1));
  Value* zeros = builder.CreateZExtOrTrunc(
      builder.CreateBinaryIntrinsic(intrinsic::ctlz, value, builder.getFalse()),
      builder.getInt32Ty());
  in.write(in.take("shiftamt")
               ? builder.CreateSelect(builder.CreateIsNull(value), builder.getInt32(-1), zeros)
               : builder.CreateSub(builder.getInt32(type.bits - 1), zeros));
}

void find_nth_bit(Instruction& in) {
  in.require(in.take("b32"));
  in.write(call(in.builder(), "__kw_nth_set_bit", in.builder().getInt32Ty(),
                {in.read(1, kB32), in.read(2, kB32), in.read(3, kB32)}));
}

constexpr auto kBitRules = std::to_array<Rule>({
    {"and", logic<Op::And>},
    {"or", logic<Op::Or>},
    {"xor", logic<Op::Xor>},
    {"not", invert},
    {"cnot", is_zero},
    {"lop3", logic3},
    {"clz", count_bits<intrinsic::ctlz>},
    {"popc", count_bits<intrinsic::ctpop>},
    {"brev", count_bits<intrinsic::bitreverse>},
    {"shl", shift},
    {"shr", shift},
    {"shf", funnel_shift},
    {"prmt", permute},
    {"bfe", extract_field},
    {"bfi", insert_field},
    {"szext", extend_field},
    {"bmsk", bit_mask},
    {"bfind", find_top_bit},
    {"fns", find_nth_bit},
});

}  // namespace

std::span<const Rule> bit_rules() { return kBitRules; }

}  // namespace kw::emulator::ptx

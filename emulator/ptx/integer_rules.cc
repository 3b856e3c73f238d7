#include <array>

#include "emulator/ptx/arithmetic.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;
using Op = llvm::Instruction;
namespace intrinsic = llvm::Intrinsic;

/// Applies `combine` to each lane of the two sources.
template <class Combine>
void combine_lanes(Instruction& in, const Type& type, Combine combine) {
  in.require(in.operand_count() == 3 && type.bits >= 16 && type.bits <= 64);
  Value* a = in.read(1, type);
  Value* b = in.read(2, type);
  llvm::SmallVector<Value*> lanes;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    lanes.push_back(
        combine(in.extract(a, lane, type.lane_bits()), in.extract(b, lane, type.lane_bits())));
  }
  in.write(in.join(lanes));
}

/// a + b or a - b, with the carry that `addc`, `subc` and `madc` take in and `.cc` gives out. As on
/// the hardware, a difference is a sum with the complement, so its flag is set when nothing is
/// borrowed.
Value* sum_with_carry(Instruction& in, Value* a, Value* b, bool subtracts) {
  Builder& builder = in.builder();
  Registers::Cell*& carry = in.frame().carry();
  const bool takes = in.opcode().ends_with('c');
  const bool gives = in.take("cc");
  if (!takes && !gives) return subtracts ? builder.CreateSub(a, b) : builder.CreateAdd(a, b);
  in.require(!takes || carry != nullptr);
  Registers& registers = in.frame().registers();
  const unsigned bits = a->getType()->getIntegerBitWidth();
  const auto wide = [&](Value* value) {
    return builder.CreateZExt(value, builder.getIntNTy(2 * bits));
  };
  Value* sum = builder.CreateAdd(wide(a), wide(subtracts ? builder.CreateNot(b) : b));
  sum = builder.CreateAdd(sum, wide(takes ? registers.read(*carry) : builder.getInt1(subtracts)));
  if (gives) {
    if (carry == nullptr) carry = &registers.add(1);
    registers.write(*carry, in.extract(sum, 1, bits));
  }
  return in.extract(sum, 0, bits);
}

template <bool Subtracts>
void add_integers(Instruction& in) {
  const bool saturates = in.take("sat");
  combine_lanes(in, in.take_type(), [&](Value* a, Value* b) {
    if (!saturates) return sum_with_carry(in, a, b, Subtracts);
    return in.builder().CreateBinaryIntrinsic(Subtracts ? intrinsic::ssub_sat : intrinsic::sadd_sat,
                                              a, b);
  });
}

template <Op::BinaryOps Unsigned, Op::BinaryOps Signed>
void divide(Instruction& in) {
  Builder& builder = in.builder();
  const Type type = in.take_integer_type();
  const bool sign = is_signed(type.number);
  combine_lanes(in, type, [&](Value* a, Value* b) {
    // The host traps where the quotient does not fit. The hardware gives all ones for a divisor of
    // 0.
    Value* ones = llvm::Constant::getAllOnesValue(a->getType());
    Value* by_zero = builder.CreateIsNull(b);
    Value* negates = sign ? builder.CreateICmpEQ(b, ones) : builder.getFalse();
    Value* divisor =
        builder.CreateSelect(builder.CreateOr(by_zero, negates), builder.getIntN(type.bits, 1), b);
    Value* dividend = builder.CreateSelect(negates, builder.CreateNeg(a), a);
    return builder.CreateSelect(by_zero, ones,
                                builder.CreateBinOp(sign ? Signed : Unsigned, dividend, divisor));
  });
}

template <intrinsic::ID Unsigned, intrinsic::ID Signed>
void extreme(Instruction& in) {
  Builder& builder = in.builder();
  const Type type = in.take_type();
  const bool relu = in.take("relu");
  combine_lanes(in, type, [&](Value* a, Value* b) {
    Value* chosen = builder.CreateBinaryIntrinsic(is_signed(type.number) ? Signed : Unsigned, a, b);
    if (!relu) return chosen;
    return builder.CreateBinaryIntrinsic(intrinsic::smax, chosen,
                                         builder.getIntN(type.lane_bits(), 0));
  });
}

void absolute(Instruction& in) {
  in.write(in.builder().CreateBinaryIntrinsic(intrinsic::abs, in.read(1, in.take_integer_type()),
                                              in.builder().getFalse()));
}

void negate(Instruction& in) {
  in.write(in.builder().CreateNeg(in.read(1, in.take_integer_type())));
}

/// `mul`, `mad` and `madc`, and `mul24` and `mad24`, which use the low 24 bits of each factor.
void multiply(Instruction& in) {
  enum Part : std::uint8_t { low, high, whole };
  Builder& builder = in.builder();
  const auto part = static_cast<Part>(in.take_required({"lo", "hi", "wide"}));
  Type type = in.take_integer_type();
  const bool narrow = in.opcode().ends_with("24");
  in.require(!narrow || type.bits == 32);
  const auto factor = [&](std::size_t index) {
    Value* value = in.read(index, type);
    if (part == low && !narrow) return value;
    return builder.CreateIntCast(narrow ? in.extract(value, 0, 24) : value,
                                 builder.getIntNTy(2 * type.bits), is_signed(type.number));
  };
  Value* product = builder.CreateMul(factor(1), factor(2));
  if (part == whole) type.bits *= 2;
  if (part == high) product = builder.CreateLShr(product, narrow ? 16 : type.bits);
  product = in.extract(product, 0, type.bits);
  if (in.opcode().starts_with("mul")) return in.write(product);
  Value* addend = in.read(3, type);
  in.write(in.take("sat") ? builder.CreateBinaryIntrinsic(intrinsic::sadd_sat, product, addend)
                          : sum_with_carry(in, product, addend, false));
}

void add_distance(Instruction& in) {
  Builder& builder = in.builder();
  const Type type = in.take_integer_type();
  Value* a = in.read(1, type);
  Value* b = in.read(2, type);
  Value* less = is_signed(type.number) ? builder.CreateICmpSLT(a, b) : builder.CreateICmpULT(a, b);
  in.write(builder.CreateAdd(in.read(3, type), builder.CreateSelect(less, builder.CreateSub(b, a),
                                                                    builder.CreateSub(a, b))));
}

/// The first source has `Terms` lanes, and the second has bytes.
template <unsigned Terms>
void dot_product(Instruction& in) {
  Builder& builder = in.builder();
  const unsigned first_byte = Terms == 2 ? 2 * in.take_required({"lo", "hi"}) : 0;
  const std::array types = {in.take_integer_type(), in.take_integer_type()};
  const auto lane = [&](std::size_t side, unsigned index, unsigned bits) {
    return builder.CreateIntCast(in.extract(in.read(1 + side, kB32), index, bits),
                                 builder.getInt32Ty(), is_signed(types.at(side).number));
  };
  Value* sum = in.read(3, kB32);
  for (unsigned term = 0; term < Terms; ++term) {
    sum = builder.CreateAdd(
        sum, builder.CreateMul(lane(0, term, 32 / Terms), lane(1, first_byte + term, 8)));
  }
  in.write(sum);
}

constexpr auto kIntegerRules = std::to_array<Rule>({
    {"add", add_integers<false>},
    {"addc", add_integers<false>},
    {"sub", add_integers<true>},
    {"subc", add_integers<true>},
    {"mul", multiply},
    {"mad", multiply},
    {"madc", multiply},
    {"mul24", multiply},
    {"mad24", multiply},
    {"div", divide<Op::UDiv, Op::SDiv>},
    {"rem", divide<Op::URem, Op::SRem>},
    {"min", extreme<intrinsic::umin, intrinsic::smin>},
    {"max", extreme<intrinsic::umax, intrinsic::smax>},
    {"abs", absolute},
    {"neg", negate},
    {"sad", add_distance},
    {"dp2a", dot_product<2>},
    {"dp4a", dot_product<4>},
});

}  // namespace

std::span<const Rule> integer_rules() { return kIntegerRules; }

}  // namespace kw::emulator::ptx

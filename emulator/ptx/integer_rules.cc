#include <array>

#include "emulator/execute/numeric.h"
#include "emulator/ptx/instruction.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;
using Op = llvm::Instruction;
namespace intrinsic = llvm::Intrinsic;

Value* at_most(Builder& builder, Value* value, std::uint64_t limit) {
  return builder.CreateBinaryIntrinsic(intrinsic::umin, value,
                                       llvm::ConstantInt::get(value->getType(), limit));
}

template <Op::BinaryOps Unsigned, Op::BinaryOps Signed = Unsigned>
void binary(Instruction& in) {
  const Type type = in.take_type();
  in.write(in.builder().CreateBinOp(is_signed(type.number) ? Signed : Unsigned, in.read(1, type),
                                    in.read(2, type)));
}

template <intrinsic::ID Unsigned, intrinsic::ID Signed>
void extreme(Instruction& in) {
  const Type type = in.take_type();
  in.write(in.builder().CreateBinaryIntrinsic(is_signed(type.number) ? Signed : Unsigned,
                                              in.read(1, type), in.read(2, type)));
}

template <intrinsic::ID Id>
void unary(Instruction& in) {
  Value* value = in.read(1, in.take_type());
  Builder& builder = in.builder();
  const bool has_poison_flag = Id == intrinsic::ctlz || Id == intrinsic::abs;
  in.write(has_poison_flag ? builder.CreateBinaryIntrinsic(Id, value, builder.getFalse())
                           : builder.CreateUnaryIntrinsic(Id, value));
}

void negate(Instruction& in) { in.write(in.builder().CreateNeg(in.read(1, in.take_type()))); }
void invert(Instruction& in) { in.write(in.builder().CreateNot(in.read(1, in.take_type()))); }

void multiply(Instruction& in) {
  Builder& builder = in.builder();
  const std::size_t part = in.take_required({"lo", "hi", "wide"});
  Type type = in.take_type();
  const auto widened = [&](std::size_t index) {
    return builder.CreateIntCast(in.read(index, type), builder.getIntNTy(2 * type.bits),
                                 is_signed(type.number));
  };
  Value* result = builder.CreateMul(widened(1), widened(2));
  if (part == 2) {
    type.bits *= 2;
  } else {
    result = in.extract(result, part, type.bits);
  }
  in.write(in.opcode() == "mad" ? builder.CreateAdd(result, in.read(3, type)) : result);
}

/// A shift by the width or more leaves only the fill.
void shift(Instruction& in) {
  Builder& builder = in.builder();
  const Type type = in.take_type();
  Value* value = in.read(1, type);
  Value* count = in.read(2, kB32);
  Value* bounded =
      builder.CreateZExtOrTrunc(at_most(builder, count, type.bits - 1), value->getType());
  if (in.opcode() == "shr" && is_signed(type.number)) {
    in.write(builder.CreateAShr(value, bounded));
    return;
  }
  in.write(builder.CreateSelect(
      builder.CreateICmpULT(count, builder.getInt32(type.bits)),
      builder.CreateBinOp(in.opcode() == "shl" ? Op::Shl : Op::LShr, value, bounded),
      builder.getIntN(type.bits, 0)));
}

void funnel_shift(Instruction& in) {
  Builder& builder = in.builder();
  in.require(in.take("b32"));
  const bool left = in.take_required({"r", "l"}) == 1;
  const bool clamp = in.take_required({"wrap", "clamp"}) == 1;
  Value* both = in.join({in.read(1, kB32), in.read(2, kB32)});
  Value* count = builder.CreateZExt(in.read(3, kB32), both->getType());
  count = clamp ? at_most(builder, count, 32) : builder.CreateAnd(count, 31);
  in.write(
      in.extract(builder.CreateBinOp(left ? Op::Shl : Op::LShr, both, count), left ? 1 : 0, 32));
}

/// The top bit of a selector spreads the chosen byte's sign.
void permute(Instruction& in) {
  Builder& builder = in.builder();
  in.require(in.take("b32"));
  Value* bytes = in.join({in.read(1, kB32), in.read(2, kB32)});
  Value* selectors = in.read(3, kB64);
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

/// The last operand is a truth table.
void logic3(Instruction& in) {
  Builder& builder = in.builder();
  in.require(in.take("b32") && in.operand_count() == 5);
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
  in.write(result);
}

void extract_field(Instruction& in) {
  Builder& builder = in.builder();
  const Type type = in.take_type();
  in.require(type.bits == 32);
  const bool sign = is_signed(type.number);
  Value* value = builder.CreateIntCast(in.read(1, type), builder.getInt64Ty(), sign);
  Value* start = at_most(builder, builder.CreateAnd(in.read(2, kB64), 0xff), 32);
  Value* length = at_most(builder, builder.CreateAnd(in.read(3, kB64), 0xff), 32);
  Value* unused = builder.CreateSub(builder.getInt64(64), length);
  Value* at_top = builder.CreateShl(builder.CreateAShr(value, start), unused);
  Value* field = builder.CreateBinOp(sign ? Op::AShr : Op::LShr, at_top, unused);
  in.write(builder.CreateSelect(builder.CreateIsNull(length), builder.getInt64(0), field));
}

void insert_field(Instruction& in) {
  Builder& builder = in.builder();
  in.require(in.take("b32"));
  Value* start = at_most(builder, builder.CreateAnd(in.read(3, kB64), 0xff), 32);
  Value* length = at_most(builder, builder.CreateAnd(in.read(4, kB64), 0xff), 32);
  Value* ones = builder.CreateNot(builder.CreateShl(builder.getInt64(-1), length));
  Value* field = builder.CreateShl(builder.CreateAnd(in.read(1, kB64), ones), start);
  Value* rest =
      builder.CreateAnd(in.read(2, kB64), builder.CreateNot(builder.CreateShl(ones, start)));
  in.write(in.extract(builder.CreateOr(field, rest), 0, 32));
}

/// The position of the highest bit that is set, or -1.
void find_top_bit(Instruction& in) {
  Builder& builder = in.builder();
  const Type type = in.take_type();
  in.require(!is_signed(type.number));
  Value* zeros =
      builder.CreateBinaryIntrinsic(intrinsic::ctlz, in.read(1, type), builder.getFalse());
  in.write(builder.CreateSub(builder.getInt32(type.bits - 1), in.extract(zeros, 0, 32)));
}

void dot_of_bytes(Instruction& in) {
  Builder& builder = in.builder();
  const std::array types = {in.take_type(), in.take_type()};
  Value* sum = in.read(3, kB32);
  for (unsigned index = 0; index < 4; ++index) {
    const auto byte = [&](std::size_t side) {
      return builder.CreateIntCast(in.extract(in.read(1 + side, kB32), index, 8),
                                   builder.getInt32Ty(), is_signed(types.at(side).number));
    };
    sum = builder.CreateAdd(sum, builder.CreateMul(byte(0), byte(1)));
  }
  in.write(sum);
}

void compare_integers(Instruction& in) {
  using P = llvm::CmpInst;
  constexpr std::array kPredicates = {P::ICMP_EQ,  P::ICMP_NE,  P::ICMP_ULT, P::ICMP_ULE,
                                      P::ICMP_UGT, P::ICMP_UGE, P::ICMP_ULT, P::ICMP_ULE,
                                      P::ICMP_UGT, P::ICMP_UGE};
  P::Predicate predicate = kPredicates.at(
      in.take_required({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"}));
  const Type type = in.take_type();
  if (is_signed(type.number)) predicate = llvm::ICmpInst::getSignedPredicate(predicate);
  in.write(in.builder().CreateICmp(predicate, in.read(1, type), in.read(2, type)));
}

constexpr auto kIntegerRules = std::to_array<Rule>({
    {"add", binary<Op::Add>},
    {"sub", binary<Op::Sub>},
    {"div", binary<Op::UDiv, Op::SDiv>},
    {"rem", binary<Op::URem, Op::SRem>},
    {"and", binary<Op::And>},
    {"or", binary<Op::Or>},
    {"xor", binary<Op::Xor>},
    {"min", extreme<intrinsic::umin, intrinsic::smin>},
    {"max", extreme<intrinsic::umax, intrinsic::smax>},
    {"abs", unary<intrinsic::abs>},
    {"clz", unary<intrinsic::ctlz>},
    {"popc", unary<intrinsic::ctpop>},
    {"brev", unary<intrinsic::bitreverse>},
    {"neg", negate},
    {"not", invert},
    {"mul", multiply},
    {"mad", multiply},
    {"shl", shift},
    {"shr", shift},
    {"shf", funnel_shift},
    {"prmt", permute},
    {"lop3", logic3},
    {"bfe", extract_field},
    {"bfi", insert_field},
    {"bfind", find_top_bit},
    {"dp4a", dot_of_bytes},
    {"setp", compare_integers},
});

}  // namespace

std::span<const Rule> integer_rules() { return kIntegerRules; }

}  // namespace kw::emulator::ptx

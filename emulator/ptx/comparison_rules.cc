#include <array>

#include "emulator/ptx/arithmetic.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;
using Relation = llvm::CmpInst;

Relation::Predicate take_relation(Instruction& in, Number number) {
  using R = Relation;
  if (is_float(number)) {
    constexpr std::array kOfFloats = {
        R::FCMP_OEQ, R::FCMP_ONE, R::FCMP_OLT, R::FCMP_OLE, R::FCMP_OGT, R::FCMP_OGE, R::FCMP_UEQ,
        R::FCMP_UNE, R::FCMP_ULT, R::FCMP_ULE, R::FCMP_UGT, R::FCMP_UGE, R::FCMP_ORD, R::FCMP_UNO};
    return kOfFloats.at(in.take_required({"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu",
                                          "leu", "gtu", "geu", "num", "nan"}));
  }
  constexpr std::array kOfIntegers = {R::ICMP_EQ,  R::ICMP_NE,  R::ICMP_ULT, R::ICMP_ULE,
                                      R::ICMP_UGT, R::ICMP_UGE, R::ICMP_ULT, R::ICMP_ULE,
                                      R::ICMP_UGT, R::ICMP_UGE};
  const R::Predicate relation = kOfIntegers.at(
      in.take_required({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"}));
  return is_signed(number) ? llvm::ICmpInst::getSignedPredicate(relation) : relation;
}

/// What a lane is compared as. A number with no bit set in its exponent is subnormal or zero.
Value* comparable(Instruction& in, Value* bits, Number number, bool flushes) {
  if (!is_float(number)) return bits;
  if (flushes) {
    in.require(number == Number::f16 || number == Number::f32);
    Value* exponent = in.builder().CreateAnd(bits, number == Number::f16 ? 0x7c00 : 0x7f80'0000);
    bits = in.builder().CreateSelect(in.builder().CreateIsNull(exponent), exponent, bits);
  }
  return in.to_real(bits, number);
}

/// What `set` and `setp` have in common: a comparison for each lane, and perhaps a further
/// predicate.
class Comparison {
 public:
  Comparison(Instruction& in, const Type& type)
      : in_(in), logic_(in.take_one_of({"and", "or", "xor"})) {
    const Relation::Predicate relation = take_relation(in, type.number);
    const bool flushes = in.take("ftz");
    in.require_operands(logic_ ? 4 : 3);
    for (unsigned lane = 0; lane < type.lanes; ++lane) {
      const auto side = [&](std::size_t index) {
        return comparable(in, in.extract(in.read(index, type), lane, type.lane_bits()), type.number,
                          flushes);
      };
      lanes_.push_back(in.builder().CreateCmp(relation, side(1), side(2)));
    }
  }

  Value* lane(unsigned index) { return combined(lanes_[index]); }
  Value* opposite() { return combined(in_.builder().CreateNot(lanes_[0])); }

 private:
  Value* combined(Value* truth) {
    using Logic = llvm::Instruction;
    if (!logic_) return truth;
    return in_.builder().CreateBinOp(std::array{Logic::And, Logic::Or, Logic::Xor}.at(*logic_),
                                     truth, in_.read(3, kPredicate));
  }

  Instruction& in_;
  std::optional<std::size_t> logic_;
  llvm::SmallVector<Value*, 2> lanes_;
};

void set_predicate(Instruction& in) {
  const Type type = in.take_type();
  Comparison comparison(in, type);
  if (in.operand(0).kind != Operand::Kind::pair) return in.write(comparison.lane(0));
  in.write_pair(comparison.lane(0), type.lanes == 2 ? comparison.lane(1) : comparison.opposite());
}

/// Truth is all ones in an integer, and 1.0 in a float.
void set_number(Instruction& in) {
  Builder& builder = in.builder();
  const Type to = in.take_type();
  const Type from = in.take_type();
  in.require(to.bits == 16 || to.bits == 32);
  Comparison comparison(in, from);
  const unsigned bits = to.bits / from.lanes;
  std::uint64_t truth = llvm::maxUIntN(bits);
  if (to.number == Number::f16) truth = 0x3c00;
  if (to.number == Number::bf16) truth = 0x3f80;
  if (to.number == Number::f32) truth = 0x3f80'0000;
  llvm::SmallVector<Value*> lanes;
  for (unsigned lane = 0; lane < from.lanes; ++lane) {
    lanes.push_back(builder.CreateSelect(comparison.lane(lane), builder.getIntN(bits, truth),
                                         builder.getIntN(bits, 0)));
  }
  in.write(in.join(lanes));
}

void select(Instruction& in) {
  const Type type = in.take_type();
  in.write(in.builder().CreateSelect(in.read(3, kPredicate), in.read(1, type), in.read(2, type)));
}

void select_by_sign(Instruction& in) {
  const Type type = in.take_type();
  const Type chooser = in.take_type();
  in.require(chooser.name == "s32" || chooser.name == "f32");
  Value* value = comparable(in, in.read(3, chooser), chooser.number, in.take("ftz"));
  Value* first =
      in.builder().CreateCmp(is_float(chooser.number) ? Relation::FCMP_OGE : Relation::ICMP_SGE,
                             value, llvm::Constant::getNullValue(value->getType()));
  in.write(in.builder().CreateSelect(first, in.read(1, type), in.read(2, type)));
}

constexpr auto kComparisonRules = std::to_array<Rule>({
    {"setp", set_predicate},
    {"set", set_number},
    {"selp", select},
    {"slct", select_by_sign},
});

}  // namespace

std::span<const Rule> comparison_rules() { return kComparisonRules; }

}  // namespace kw::emulator::ptx

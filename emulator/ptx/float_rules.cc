#include <array>

#include "emulator/ptx/arithmetic.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;

Type take_float_type(Instruction& in) {
  const Type type = in.take_type();
  in.require(type.number >= Number::f16);
  return type;
}

/// Gives `apply` one lane of each source at a time.
template <class Apply>
void lanewise(Instruction& in, const Type& type, Apply apply) {
  llvm::SmallVector<Value*> results;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    llvm::SmallVector<Value*> operands;
    for (std::size_t index = 1; index < in.operand_count(); ++index) {
      operands.push_back(in.extract(in.read(index, type), lane, type.lane_bits()));
    }
    results.push_back(apply(operands));
  }
  in.write(in.join(results));
}

template <Arithmetic Op, std::size_t Arity>
void arithmetic(Instruction& in) {
  in.require_operands(Arity + 1);
  const Type type = take_float_type(in);
  const std::optional<Rounding> rounding = take_rounding(in);
  NumericOp op{Op, type.number, type.number, rounding.value_or(Rounding::rn), take_flags(in)};
  if (in.take("approx")) op.flags |= kApproximate;
  if (in.take("full")) op.flags |= kApproximate | kFullRange;
  lanewise(in, type, [&](llvm::ArrayRef<Value*> operands) {
    return compute(in, op, operands, type.lane_bits(), !rounding && Op != Arithmetic::div);
  });
}

/// Of two or three sources. `.xorsign` gives a result that is not NaN the sign of their product.
template <Arithmetic Op>
void float_extreme(Instruction& in) {
  Builder& builder = in.builder();
  in.require(in.operand_count() == 3 || in.operand_count() == 4);
  const Type type = take_float_type(in);
  const bool of_magnitudes = in.take("abs");
  const bool xor_sign = in.take("xorsign");
  const NumericOp op{Op, type.number, type.number, Rounding::rn, take_flags(in)};
  const llvm::APInt sign = llvm::APInt::getSignMask(type.lane_bits());
  const auto source = [&](Value* bits) {
    return of_magnitudes ? builder.CreateAnd(bits, ~sign) : bits;
  };
  lanewise(in, type, [&](llvm::ArrayRef<Value*> operands) {
    Value* result = source(operands[0]);
    for (Value* next : operands.drop_front())
      result = compute(in, op, {result, source(next)}, type.lane_bits());
    if (!xor_sign) return result;
    Value* real = in.to_real(result, type.number);
    Value* product_sign = builder.CreateAnd(builder.CreateXor(operands[0], operands[1]), sign);
    return builder.CreateSelect(builder.CreateFCmpUNO(real, real), result,
                                builder.CreateOr(result, product_sign));
  });
}

/// The sign comes from the first source.
void copy_sign(Instruction& in) {
  Builder& builder = in.builder();
  const Type type = take_float_type(in);
  const llvm::APInt sign = llvm::APInt::getSignMask(type.bits);
  in.require(type.lanes == 1);
  in.write(builder.CreateOr(builder.CreateAnd(in.read(1, type), sign),
                            builder.CreateAnd(in.read(2, type), ~sign)));
}

void classify(Instruction& in) {
  using namespace llvm;
  // PTX counts zero as normal.
  const std::array classes = {fcFinite, fcInf, ~fcNan, fcNan, fcNormal | fcZero, fcSubnormal};
  const FPClassTest test = classes.at(
      in.take_required({"finite", "infinite", "number", "notanumber", "normal", "subnormal"}));
  const Type type = take_float_type(in);
  in.require(type.number >= Number::f32 && type.lanes == 1);
  in.write(in.builder().createIsFPClass(in.to_real(in.read(1, type), type.number), test));
}

constexpr auto kFloatRules = std::to_array<Rule>({
    {"copysign", copy_sign},
    {"testp", classify},
    {"add", arithmetic<Arithmetic::add, 2>},
    {"sub", arithmetic<Arithmetic::sub, 2>},
    {"mul", arithmetic<Arithmetic::mul, 2>},
    {"div", arithmetic<Arithmetic::div, 2>},
    {"fma", arithmetic<Arithmetic::fma, 3>},
    {"mad", arithmetic<Arithmetic::fma, 3>},
    {"min", float_extreme<Arithmetic::min>},
    {"max", float_extreme<Arithmetic::max>},
    {"abs", arithmetic<Arithmetic::abs, 1>},
    {"neg", arithmetic<Arithmetic::neg, 1>},
    {"rcp", arithmetic<Arithmetic::rcp, 1>},
    {"sqrt", arithmetic<Arithmetic::sqrt, 1>},
    {"rsqrt", arithmetic<Arithmetic::rsqrt, 1>},
    {"ex2", arithmetic<Arithmetic::ex2, 1>},
    {"lg2", arithmetic<Arithmetic::lg2, 1>},
    {"sin", arithmetic<Arithmetic::sin, 1>},
    {"cos", arithmetic<Arithmetic::cos, 1>},
    {"tanh", arithmetic<Arithmetic::tanh, 1>},
});

}  // namespace

std::span<const Rule> float_rules() { return kFloatRules; }

}  // namespace kw::emulator::ptx

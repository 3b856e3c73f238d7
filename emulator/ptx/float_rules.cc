#include <array>
#include <bit>

#include "emulator/execute/numeric.h"
#include "emulator/ptx/instruction.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;

unsigned take_flags(Instruction& in) {
  unsigned flags = 0;
  if (in.take("ftz")) flags |= kFlushSubnormals;
  if (in.take("sat")) flags |= kSaturate;
  if (in.take("satfinite")) flags |= kSaturateFinite;
  if (in.take("NaN")) flags |= kPropagateNan;
  if (in.take("relu")) flags |= kRelu;
  return flags;
}

Rounding take_rounding(Instruction& in) {
  return static_cast<Rounding>(in.take_one_of({"rn", "rz", "rm", "rp"}).value_or(0));
}

/// The common cases that are host instructions. Null for the rest.
Value* compute_inline(Instruction& in, NumericOp op, llvm::ArrayRef<Value*> operands) {
  if (op.flags != 0 || op.rounding != Rounding::rn || op.result < Number::f32) return nullptr;
  Builder& builder = in.builder();
  const auto real = [&](std::size_t index) { return in.to_real(operands[index], op.source); };
  switch (op.arithmetic) {
    case Arithmetic::convert:
      if (op.result != Number::f32) return nullptr;
      return op.source == Number::f16 || op.source == Number::bf16 ? real(0) : nullptr;
    case Arithmetic::add:
      return builder.CreateFAdd(real(0), real(1));
    case Arithmetic::sub:
      return builder.CreateFSub(real(0), real(1));
    case Arithmetic::mul:
      return builder.CreateFMul(real(0), real(1));
    case Arithmetic::div:
      return builder.CreateFDiv(real(0), real(1));
    case Arithmetic::fma: {
      Value* first = real(0);
      return builder.CreateIntrinsic(first->getType(), llvm::Intrinsic::fma,
                                     {first, real(1), real(2)});
    }
    default:
      return nullptr;
  }
}

Value* compute(Instruction& in, NumericOp op, llvm::ArrayRef<Value*> operands, unsigned bits) {
  if (Value* real = compute_inline(in, op, operands)) return in.to_bits(real);
  Builder& builder = in.builder();
  llvm::SmallVector<Value*> arguments = {builder.getInt64(std::bit_cast<std::uint64_t>(op))};
  for (Value* operand : operands) {
    arguments.push_back(builder.CreateZExt(operand, builder.getInt64Ty()));
  }
  arguments.resize(4, builder.getInt64(0));
  llvm::CallInst* result = call(builder, "__kw_numeric", builder.getInt64Ty(), arguments);
  result->setDoesNotAccessMemory();
  return builder.CreateTrunc(result, builder.getIntNTy(bits));
}

void lanewise(Instruction& in, Arithmetic arithmetic, std::size_t arity) {
  in.require(in.operand_count() == arity + 1);
  const Type type = in.take_type();
  NumericOp op{arithmetic, type.number, type.number, take_rounding(in), take_flags(in)};
  if (in.take("approx")) op.flags |= kApproximate;
  if (in.take("full")) op.flags |= kApproximate | kFullRange;
  const unsigned bits = type.bits / type.lanes;
  llvm::SmallVector<Value*> results;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    llvm::SmallVector<Value*> operands;
    for (std::size_t index = 1; index <= arity; ++index) {
      operands.push_back(in.extract(in.read(index, type), lane, bits));
    }
    results.push_back(compute(in, op, operands, bits));
  }
  in.write(in.join(results));
}

template <Arithmetic Op, std::size_t Arity>
void arithmetic(Instruction& in) {
  lanewise(in, Op, Arity);
}

void convert(Instruction& in) {
  const Type to = in.take_type();
  const Type from = in.take_type();
  NumericOp op{Arithmetic::convert, to.number, from.number, take_rounding(in), take_flags(in)};
  if (const auto whole = in.take_one_of({"rni", "rzi", "rmi", "rpi"})) {
    op.arithmetic = Arithmetic::round;
    op.rounding = static_cast<Rounding>(*whole);
  }
  in.require(to.lanes >= from.lanes && in.operand_count() == 1 + to.lanes / from.lanes);
  llvm::SmallVector<Value*> results;
  for (unsigned lane = 0; lane < to.lanes; ++lane) {
    // Of two scalar sources, the first goes to the upper half.
    Value* source = from.lanes == 1 ? in.read(to.lanes - lane, from)
                                    : in.extract(in.read(1, from), lane, from.bits / from.lanes);
    results.push_back(compute(in, op, {source}, to.bits / to.lanes));
  }
  in.write(in.join(results), is_signed(to.number));
}

void compare_floats(Instruction& in) {
  using P = llvm::CmpInst;
  constexpr std::array kPredicates = {
      P::FCMP_OEQ, P::FCMP_ONE, P::FCMP_OLT, P::FCMP_OLE, P::FCMP_OGT, P::FCMP_OGE, P::FCMP_UEQ,
      P::FCMP_UNE, P::FCMP_ULT, P::FCMP_ULE, P::FCMP_UGT, P::FCMP_UGE, P::FCMP_ORD, P::FCMP_UNO};
  const std::size_t choice = in.take_required(
      {"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"});
  const Type type = in.take_type();
  in.require(type.lanes == 1);
  Value* a = in.to_real(in.read(1, type), type.number);
  Value* b = in.to_real(in.read(2, type), type.number);
  in.write(in.builder().CreateFCmp(kPredicates.at(choice), a, b));
}

/// The sign comes from the first source.
void copy_sign(Instruction& in) {
  const Type type = in.take_type();
  in.require(type.number >= Number::f32);
  Value* sign = in.to_real(in.read(1, type), type.number);
  Value* magnitude = in.to_real(in.read(2, type), type.number);
  in.write(in.to_bits(in.builder().CreateCopySign(magnitude, sign)));
}

constexpr auto kFloatRules = std::to_array<Rule>({
    {"cvt", convert},
    {"setp", compare_floats},
    {"copysign", copy_sign},
    {"add", arithmetic<Arithmetic::add, 2>},
    {"sub", arithmetic<Arithmetic::sub, 2>},
    {"mul", arithmetic<Arithmetic::mul, 2>},
    {"div", arithmetic<Arithmetic::div, 2>},
    {"fma", arithmetic<Arithmetic::fma, 3>},
    {"mad", arithmetic<Arithmetic::fma, 3>},
    {"min", arithmetic<Arithmetic::min, 2>},
    {"max", arithmetic<Arithmetic::max, 2>},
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

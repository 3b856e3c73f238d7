#include "emulator/ptx/arithmetic.h"

#include <llvm/IR/PatternMatch.h>

#include <array>
#include <bit>

namespace kw::emulator::ptx {
namespace {

using llvm::Value;

/// The hardware has one NaN for all results in f32, and code that rounds by adding to the bits sees
/// it.
Value* result_bits(Instruction& in, Value* real) {
  Builder& builder = in.builder();
  if (!real->getType()->isFloatTy()) return in.to_bits(real);
  return builder.CreateSelect(builder.CreateFCmpUNO(real, real), builder.getInt32(0x7fff'ffff),
                              in.to_bits(real));
}

/// Arithmetic does not care which NaN it is given, so this undoes `result_bits`.
Value* operand_real(Instruction& in, Value* bits, Number number) {
  using namespace llvm::PatternMatch;
  Value* real = nullptr;
  llvm::CmpInst::Predicate test{};
  if (match(bits, m_Select(m_FCmp(test, m_Value(real), m_Deferred(real)),
                           m_SpecificInt(0x7fff'ffff), m_BitCast(m_Deferred(real)))) &&
      test == llvm::CmpInst::FCMP_UNO) {
    return real;
  }
  return in.to_real(bits, number);
}

/// Unlike the host's, it tells the zeros apart.
Value* extreme_of(Instruction& in, bool least, Value* a, Value* b) {
  Builder& builder = in.builder();
  Value* tie = least ? builder.CreateOr(in.to_bits(a), in.to_bits(b))
                     : builder.CreateAnd(in.to_bits(a), in.to_bits(b));
  return builder.CreateSelect(builder.CreateFCmpOEQ(a, b), builder.CreateBitCast(tie, a->getType()),
                              least ? builder.CreateMinNum(a, b) : builder.CreateMaxNum(a, b));
}

/// For a result in f32 or f64, rounded to the nearest. Null if the host has no such instruction.
Value* host_instruction(Instruction& in, NumericOp op, llvm::ArrayRef<Value*> operands) {
  Builder& builder = in.builder();
  llvm::Type* type = op.result == Number::f32 ? builder.getFloatTy() : builder.getDoubleTy();
  const auto real = [&](std::size_t index) { return operand_real(in, operands[index], op.source); };
  if (!is_float(op.source)) {
    return is_signed(op.source) ? builder.CreateSIToFP(operands[0], type)
                                : builder.CreateUIToFP(operands[0], type);
  }
  if (op.source < Number::f16) return nullptr;
  switch (op.arithmetic) {
    case Arithmetic::convert:
      return builder.CreateFPCast(real(0), type);
    case Arithmetic::add:
      return builder.CreateFAdd(real(0), real(1));
    case Arithmetic::sub:
      return builder.CreateFSub(real(0), real(1));
    case Arithmetic::mul:
      return builder.CreateFMul(real(0), real(1));
    case Arithmetic::div:
      return builder.CreateFDiv(real(0), real(1));
    case Arithmetic::fma:
      return builder.CreateIntrinsic(type, llvm::Intrinsic::fma, {real(0), real(1), real(2)});
    case Arithmetic::sqrt:
      return builder.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, real(0));
    case Arithmetic::abs:
      return builder.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, real(0));
    case Arithmetic::neg:
      return builder.CreateFNeg(real(0));
    case Arithmetic::min:
    case Arithmetic::max:
      return extreme_of(in, op.arithmetic == Arithmetic::min, real(0), real(1));
    default:
      return nullptr;
  }
}

/// From f32 to f16 or bf16, rounded to the nearest. The host's own bf16 may flush subnormals.
Value* narrowed(Instruction& in, Value* bits, Number result) {
  Builder& builder = in.builder();
  Value* real = operand_real(in, bits, Number::f32);
  Value* half = nullptr;
  if (result == Number::f16) {
    half = in.to_bits(builder.CreateFPTrunc(real, builder.getHalfTy()));
  } else {
    bits = in.to_bits(real);
    Value* up = builder.CreateAdd(builder.CreateAnd(builder.CreateLShr(bits, 16), 1),
                                  builder.getInt32(0x7fff));
    half = in.extract(builder.CreateAdd(bits, up), 1, 16);
  }
  return builder.CreateSelect(builder.CreateFCmpUNO(real, real), builder.getInt16(0x7fff), half);
}

/// From f32 to a whole number, in f32 or in a 32-bit integer.
Value* whole_number(Instruction& in, NumericOp op, Value* bits) {
  constexpr std::array kByRounding = {llvm::Intrinsic::roundeven, llvm::Intrinsic::trunc,
                                      llvm::Intrinsic::floor, llvm::Intrinsic::ceil};
  Builder& builder = in.builder();
  Value* real = builder.CreateUnaryIntrinsic(kByRounding.at(static_cast<std::size_t>(op.rounding)),
                                             operand_real(in, bits, Number::f32));
  if (op.result == Number::f32) return result_bits(in, real);
  return builder.CreateIntrinsic(
      builder.getInt32Ty(),
      is_signed(op.result) ? llvm::Intrinsic::fptosi_sat : llvm::Intrinsic::fptoui_sat, {real});
}

}  // namespace

Value* at_most(Builder& builder, Value* value, std::uint64_t limit) {
  return builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, value,
                                       llvm::ConstantInt::get(value->getType(), limit));
}

Value* saturated(Builder& builder, Value* value, unsigned bits, bool is_signed) {
  const std::int64_t count = std::int64_t{1} << bits;
  const std::int64_t lowest = is_signed ? -count / 2 : 0;
  const auto bound = [&](std::int64_t limit) {
    return llvm::ConstantInt::getSigned(value->getType(), limit);
  };
  value = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, value, bound(lowest));
  return builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, value, bound(lowest + count - 1));
}

unsigned take_flags(Instruction& in) {
  unsigned flags = 0;
  if (in.take("ftz")) flags |= kFlushSubnormals;
  if (in.take("sat")) flags |= kSaturate;
  if (in.take("satfinite")) flags |= kSaturateFinite;
  if (in.take("NaN")) flags |= kPropagateNan;
  if (in.take("relu")) flags |= kRelu;
  return flags;
}

std::optional<Rounding> take_rounding(Instruction& in) {
  const auto choice = in.take_one_of({"rn", "rz", "rm", "rp"});
  return choice ? std::optional(static_cast<Rounding>(*choice)) : std::nullopt;
}

Value* compute(Instruction& in, NumericOp op, llvm::ArrayRef<Value*> operands, unsigned bits,
               bool may_fuse) {
  Builder& builder = in.builder();
  if (op.flags == 0 && op.rounding == Rounding::rn && op.result >= Number::f32) {
    // A bf16 is the upper half of its f32, NaN or not.
    if (op.source == Number::bf16 && op.result == Number::f32) {
      return in.to_bits(in.to_real(operands[0], op.source));
    }
    if (Value* real = host_instruction(in, op, operands)) {
      auto* made = llvm::dyn_cast<llvm::BinaryOperator>(real);
      if (may_fuse && made != nullptr) made->setHasAllowContract(true);
      return op.source == Number::f64 ? in.to_bits(real) : result_bits(in, real);
    }
  }
  if (op.flags == 0 && op.rounding == Rounding::rn && op.source == Number::f32 &&
      (op.result == Number::f16 || op.result == Number::bf16)) {
    return narrowed(in, operands[0], op.result);
  }
  const bool is_f32 = op.source == Number::f32 && op.result == Number::f32;
  if (is_f32 && op.flags == kPropagateNan &&
      (op.arithmetic == Arithmetic::min || op.arithmetic == Arithmetic::max)) {
    Value* unordered = builder.CreateFCmpUNO(operand_real(in, operands[0], op.source),
                                             operand_real(in, operands[1], op.source));
    return builder.CreateSelect(unordered, builder.getInt32(0x7fff'ffff),
                                in.to_bits(host_instruction(in, op, operands)));
  }
  if (op.flags == 0 && op.source == Number::f32 && bits == 32 &&
      (is_f32 ? op.arithmetic == Arithmetic::round
              : op.result == Number::s32 || op.result == Number::u32)) {
    return whole_number(in, op, operands[0]);
  }
  // The library's expf starts with this.
  if (op.arithmetic == Arithmetic::convert && is_f32 && op.flags == kSaturate) {
    Value* real = operand_real(in, operands[0], op.source);
    Value* zero = llvm::ConstantFP::get(real->getType(), 0);
    Value* one = llvm::ConstantFP::get(real->getType(), 1);
    real = builder.CreateSelect(builder.CreateFCmpOGT(real, zero), real, zero);
    return in.to_bits(builder.CreateSelect(builder.CreateFCmpOLT(real, one), real, one));
  }
  llvm::SmallVector<Value*> arguments = {builder.getInt64(std::bit_cast<std::uint64_t>(op))};
  for (Value* operand : operands)
    arguments.push_back(builder.CreateZExt(operand, builder.getInt64Ty()));
  arguments.resize(4, builder.getInt64(0));
  llvm::CallInst* result = call(builder, "__kw_numeric", builder.getInt64Ty(), arguments);
  result->setDoesNotAccessMemory();
  result->setDoesNotThrow();
  result->addFnAttr(llvm::Attribute::WillReturn);
  return builder.CreateTrunc(result, builder.getIntNTy(bits));
}

}  // namespace kw::emulator::ptx

#include <llvm/Analysis/ValueTracking.h>

#include <bit>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

// `x[row * stride + column]` in `int` is right at the sizes that an emulator can try, and wraps on
// a tensor of 2^31 elements. No run would show that, so it is read from the arithmetic.
namespace kw::emulator {
namespace {

/// Whether a large operand can make a large result, as it cannot in a remainder or a mask.
bool passes_size_on(const llvm::Instruction& step) {
  using Op = llvm::Instruction;
  return llvm::isa<llvm::CastInst, llvm::PHINode, llvm::SelectInst, llvm::GetElementPtrInst>(
             step) ||
         llvm::is_contained({Op::Add, Op::Sub, Op::Or, Op::Mul, Op::Shl}, step.getOpcode());
}

/// The first step toward `value` that `matches`. `follow` tells which steps to look behind.
template <class Follow, class Matches>
const llvm::Instruction* find_source(const llvm::Value* value, Follow follow, Matches matches) {
  // Enough for any address that a person writes, and it keeps the pass linear.
  constexpr unsigned kMostSteps = 128;
  llvm::SmallPtrSet<const llvm::Value*, 32> seen;
  llvm::SmallVector<const llvm::Value*> open = {value};
  while (!open.empty() && seen.size() < kMostSteps) {
    const auto* step = llvm::dyn_cast<llvm::Instruction>(open.pop_back_val());
    if (step == nullptr || !seen.insert(step).second) continue;
    if (matches(*step)) return step;
    if (follow(*step)) open.append(step->value_op_begin(), step->value_op_end());
  }
  return nullptr;
}

bool reads_register(const llvm::Instruction& step, Register first, Register last) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&step);
  if (call == nullptr || call->getCalledOperand()->getName() != "__kw_register") return false;
  const auto name =
      static_cast<Register>(llvm::cast<llvm::ConstantInt>(call->getArgOperand(0))->getZExtValue());
  return name >= first && name <= last;
}

bool is_index(const llvm::Value* value) {
  const auto follow = [](const llvm::Instruction& step) {
    using Op = llvm::Instruction;
    return passes_size_on(step) ||
           llvm::is_contained({Op::SDiv, Op::UDiv, Op::AShr, Op::LShr}, step.getOpcode());
  };
  return find_source(value, follow, [](const llvm::Instruction& step) {
           if (!llvm::isa<llvm::LoadInst>(step)) {
             return reads_register(step, Register::block_x, Register::block_z);
           }
           // Parameters are invariant loads, or fields of a local copy.
           return step.getType()->isIntegerTy() && step.getType()->getIntegerBitWidth() >= 32 &&
                  !step.hasMetadata(llvm::LLVMContext::MD_invariant_load) &&
                  !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(step.getOperand(0)));
         }) != nullptr;
}

/// The stride, if `step` is a 32-bit product of an index and one. The size of a block or a vector
/// is no stride: it only numbers threads or elements, whose count the kernel is given.
std::optional<std::uint64_t> stride_in(const llvm::Instruction& step) {
  constexpr std::uint64_t kWidestVector = 16;
  const bool shifts = step.getOpcode() == llvm::Instruction::Shl;
  if (!step.getType()->isIntegerTy(32) || (!shifts && step.getOpcode() != llvm::Instruction::Mul)) {
    return std::nullopt;
  }
  for (unsigned side = 0; side < (shifts ? 1 : 2); ++side) {
    if (!is_index(step.getOperand(side))) continue;
    const llvm::Value* factor = step.getOperand(1 - side);
    if (const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(factor)) {
      const std::uint64_t value = constant->getZExtValue();
      const std::uint64_t stride = shifts ? std::uint64_t{1} << value % 32 : value;
      return stride > kWidestVector ? std::optional(stride) : std::nullopt;
    }
    const auto is_extent = [](const llvm::Instruction& source) {
      return reads_register(source, Register::block_dim_x, Register::grid_dim_z);
    };
    const auto is_arithmetic = [](const llvm::Instruction& source) {
      return source.isBinaryOp() || source.isCast();
    };
    if (find_source(factor, is_arithmetic, is_extent) == nullptr) return 0;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> narrow_stride(const llvm::CallInst& check) {
  const llvm::Value* address = check.getArgOperand(1);
  const auto* bits = llvm::dyn_cast<llvm::ConstantInt>(check.getArgOperand(3));
  // Shared arrays and other variables are too small for it to matter.
  if (bits == nullptr ||
      std::bit_cast<AccessMode>(static_cast<std::uint32_t>(bits->getZExtValue())).space >=
          Space::shared ||
      llvm::isa<llvm::GlobalVariable, llvm::AllocaInst>(llvm::getUnderlyingObject(address))) {
    return std::nullopt;
  }
  std::optional<std::uint64_t> stride;
  find_source(address, passes_size_on, [&](const llvm::Instruction& step) {
    return (stride = stride_in(step)).has_value();
  });
  return stride;
}

}  // namespace kw::emulator

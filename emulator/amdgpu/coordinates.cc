#include <llvm/IR/InstIterator.h>

#include "emulator/amdgpu/amdgpu.h"
#include "emulator/hooks.h"

namespace kw::emulator::amdgpu {
namespace {

/// The register `x`, or its neighbour for another axis. Beyond the third, an extent is 1.
llvm::Value* along(Builder& builder, Register x, llvm::Value* axis) {
  const auto read = [&](std::uint64_t step) -> llvm::Value* {
    if (step > 2) return builder.getInt32(x >= Register::block_dim_x ? 1 : 0);
    return call(builder, "__kw_register", builder.getInt32Ty(),
                {builder.getInt32(static_cast<unsigned>(x) + step)});
  };
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(axis))
    return read(known->getZExtValue());
  llvm::Value* value = read(3);
  for (unsigned step = 0; step < 3; ++step) {
    value = builder.CreateSelect(
        builder.CreateICmpEQ(axis, llvm::ConstantInt::get(axis->getType(), step)), read(step),
        value);
  }
  return value;
}

/// For `__ockl_get_local_id(axis)` and its kin. Null for any other name.
llvm::Value* coordinate(Builder& builder, llvm::StringRef name, llvm::Value* axis,
                        llvm::Type* type) {
  const auto read = [&](Register x) {
    return builder.CreateZExtOrTrunc(along(builder, x, axis), type);
  };
  if (name == "local_id" || name == "workitem.id") return read(Register::thread_x);
  if (name == "group_id" || name == "workgroup.id") return read(Register::block_x);
  if (name == "local_size") return read(Register::block_dim_x);
  if (name == "num_groups") return read(Register::grid_dim_x);
  if (name != "global_size" && name != "global_id") return nullptr;
  llvm::Value* blocks = read(name == "global_id" ? Register::block_x : Register::grid_dim_x);
  llvm::Value* threads = builder.CreateMul(blocks, read(Register::block_dim_x));
  return name == "global_id" ? builder.CreateAdd(threads, read(Register::thread_x)) : threads;
}

}  // namespace

void read_coordinates(llvm::Function& kernel) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(kernel))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr || !call->getType()->isIntegerTy()) continue;
    Builder builder(call);
    llvm::StringRef name = call->getCalledOperand()->getName();
    llvm::Value* axis = nullptr;
    if (name.consume_front("__ockl_get_") && call->arg_size() == 1) {
      axis = call->getArgOperand(0);
    } else if (name.consume_front("llvm.amdgcn.")) {
      axis = builder.getInt32(name.back() - 'x');
      name = name.rsplit('.').first;
    }
    if (axis == nullptr || !axis->getType()->isIntegerTy()) continue;
    if (llvm::Value* value = coordinate(builder, name, axis, call->getType())) {
      call->replaceAllUsesWith(value);
      call->eraseFromParent();
    }
  }
}

}  // namespace kw::emulator::amdgpu

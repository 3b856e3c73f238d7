#include <algorithm>

#include "emulator/execute/symbols.h"
#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

// Code generators call these directly, with declarations of their own, so no header could serve.
namespace kw::emulator {
namespace {

/// For `__ockl_get_local_id(axis)` and its kin. Null for any other function.
llvm::Value* coordinate(Builder& builder, llvm::StringRef name, llvm::Value* axis) {
  const auto along = [&](Register x) {
    const auto read = [&](unsigned step) {
      return call(builder, "__kw_register", builder.getInt32Ty(),
                  {builder.getInt32(static_cast<unsigned>(x) + step)});
    };
    const auto is = [&](unsigned step) {
      return builder.CreateICmpEQ(axis, llvm::ConstantInt::get(axis->getType(), step));
    };
    return builder.CreateZExt(
        builder.CreateSelect(is(0), read(0), builder.CreateSelect(is(1), read(1), read(2))),
        builder.getInt64Ty());
  };
  if (name == "local_id") return along(Register::thread_x);
  if (name == "group_id") return along(Register::block_x);
  if (name == "local_size") return along(Register::block_dim_x);
  if (name == "num_groups") return along(Register::grid_dim_x);
  if (name == "global_size")
    return builder.CreateMul(along(Register::grid_dim_x), along(Register::block_dim_x));
  if (name != "global_id") return nullptr;
  return builder.CreateAdd(
      builder.CreateMul(along(Register::block_x), along(Register::block_dim_x)),
      along(Register::thread_x));
}

/// `__ocml_exp_f32` is the host's `expf`, and a half is computed as a float. Null if the host has
/// none.
llvm::Value* math_function(Builder& builder, llvm::StringRef name, llvm::Function& function) {
  llvm::Type* type = function.getReturnType();
  const auto has_that_type = [&](const llvm::Argument& argument) {
    return argument.getType() == type;
  };
  if (!type->isFloatingPointTy() || !llvm::all_of(function.args(), has_that_type)) return nullptr;
  const std::string host = name.rsplit('_').first.str() + (type->isDoubleTy() ? "" : "f");
  const bool is_inverse_root = name.starts_with("rsqrt_");
  const std::string called = is_inverse_root ? host.substr(1) : host;
  if (std::ranges::count(host_symbols(), called, &JitSymbol::name) == 0) return nullptr;
  llvm::Type* wide = type->isDoubleTy() ? type : builder.getFloatTy();
  llvm::SmallVector<llvm::Value*> arguments;
  for (llvm::Argument& argument : function.args())
    arguments.push_back(builder.CreateFPCast(&argument, wide));
  llvm::Value* result = call(builder, called, wide, arguments);
  if (is_inverse_root) result = builder.CreateFDiv(llvm::ConstantFP::get(wide, 1), result);
  return builder.CreateFPCast(result, type);
}

}  // namespace

void define_amd_library(llvm::Module& module) {
  for (llvm::Function& function : module) {
    llvm::StringRef name = function.getName();
    const bool is_math = name.consume_front("__ocml_");
    if (!function.isDeclaration() || function.arg_empty() ||
        !(is_math || name.consume_front("__ockl_get_")))
      continue;
    Builder builder(llvm::BasicBlock::Create(module.getContext(), "", &function));
    llvm::Value* result = nullptr;
    if (is_math) {
      result = math_function(builder, name, function);
    } else if (function.getReturnType()->isIntegerTy() &&
               function.getArg(0)->getType()->isIntegerTy()) {
      result = coordinate(builder, name, function.getArg(0));
      if (result != nullptr) result = builder.CreateZExtOrTrunc(result, function.getReturnType());
    }
    result != nullptr ? void(builder.CreateRet(result)) : function.deleteBody();
  }
}

}  // namespace kw::emulator

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"
#include "support/check.h"

namespace kw::emulator {
namespace {

template <class Make>
void replace_calls(llvm::Function& function, llvm::StringRef name, Make make) {
  for (llvm::CallInst* call : calls_to(function, name)) {
    Builder builder(call);
    call->replaceAllUsesWith(make(builder, *call));
    call->eraseFromParent();
  }
}

llvm::Value* load_register(Builder& builder, llvm::Function& entry, std::uint64_t index) {
  const bool is_own = index < kThreadRegisters;
  return load_constant(
      builder, builder.getInt32Ty(), entry.getArg(is_own ? 0 : 1),
      (is_own ? offsetof(ThreadState, registers) : offsetof(BlockState, registers)) +
          index * sizeof(std::uint32_t));
}

/// The name without the function that it is declared in.
std::string array_name(const llvm::GlobalVariable& variable) {
  const std::string name = llvm::demangle(variable.getName());
  return "the shared array '" + name.substr(name.rfind(':') + 1) + "'";
}

void bind_shared_arrays(Kernel& kernel) {
  llvm::Function& entry = *kernel.function;
  llvm::SmallVector<llvm::Constant*> variables;
  for (llvm::GlobalVariable& variable : entry.getParent()->globals()) {
    if (variable.getAddressSpace() == kSharedAddressSpace) variables.push_back(&variable);
  }
  llvm::convertUsersOfConstantsToInstructions(variables, &entry);
  const auto in_entry = [&](const llvm::Use& use) {
    const auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    return user != nullptr && user->getFunction() == &entry;
  };
  llvm::erase_if(variables, [&](llvm::Constant* v) { return llvm::none_of(v->uses(), in_entry); });

  Builder builder(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  llvm::Value* window = load_constant(builder, builder.getPtrTy(), entry.getArg(1),
                                      offsetof(BlockState, block_window));
  const auto bind = [&](llvm::Constant* variable, std::uint64_t offset) {
    variable->replaceUsesWithIf(
        builder.CreateAddrSpaceCast(field(builder, window, offset), variable->getType()), in_entry);
  };
  // A matrix descriptor holds only 18 bits of an address, which leaves little room for gaps.
  const bool is_compact = !calls_to(entry, "__kw_wgmma").empty();
  const std::uint64_t gap =
      is_compact ? 16 : llvm::alignDown(kDynamicSharedOffset / (variables.size() + 1), 4096) / 2;
  std::uint64_t end = 0;
  for (llvm::Constant* constant : variables) {
    const auto& variable = *llvm::cast<llvm::GlobalVariable>(constant);
    if (variable.isDeclaration()) continue;
    const std::uint64_t bytes = entry.getDataLayout().getTypeAllocSize(variable.getValueType());
    const std::uint64_t offset = llvm::alignTo(end + gap, is_compact && bytes < 1024 ? 256 : 1024);
    kernel.shared.push_back({array_name(variable), offset, bytes});
    bind(constant, offset);
    end = offset + bytes;
  }
  if (is_compact) kernel.dynamic_shared_offset = llvm::alignTo(end + gap, 1024);
  for (llvm::Constant* constant : variables) {
    if (llvm::cast<llvm::GlobalVariable>(constant)->isDeclaration()) {
      bind(constant, kernel.dynamic_shared_offset);
    }
  }
}

void burn_fuel(llvm::Instruction& before, llvm::Value* thread) {
  Builder builder(&before);
  llvm::Value* tank = field(builder, thread, offsetof(ThreadState, fuel));
  llvm::Value* fuel =
      builder.CreateSub(builder.CreateLoad(builder.getInt32Ty(), tank), builder.getInt32(1));
  builder.CreateStore(fuel, tank);
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
      builder.CreateIsNull(fuel), &before, /*Unreachable=*/false,
      llvm::MDBuilder(before.getContext()).createUnlikelyBranchWeights()));
  call(builder, "__kw_preempt", builder.getVoidTy(), {thread});
}

}  // namespace

void make_entry(Kernel& kernel) {
  llvm::Function& body = *kernel.function;
  Builder builder(body.getContext());
  llvm::Type* pointer = builder.getPtrTy();
  kernel.function = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {pointer, pointer}, false),
      llvm::GlobalValue::InternalLinkage, "kw.entry." + kernel.name, body.getParent());
  kernel.function->setDoesNotThrow();
  builder.SetInsertPoint(llvm::BasicBlock::Create(body.getContext(), "", kernel.function));

  llvm::Value* sources =
      load_constant(builder, pointer, kernel.function->getArg(1), offsetof(BlockState, arguments));
  std::vector<llvm::Value*> arguments;
  for (llvm::Argument& parameter : body.args()) {
    llvm::Value* source =
        load_constant(builder, pointer, sources, parameter.getArgNo() * sizeof(void*));
    llvm::Type* in_memory = parameter.getPointeeInMemoryValueType();
    const std::uint64_t bytes = body.getDataLayout().getTypeAllocSize(
        in_memory != nullptr ? in_memory : parameter.getType());
    kernel.parameter_bytes.push_back(bytes);
    if (in_memory == nullptr) {
      arguments.push_back(load_constant(builder, parameter.getType(), source, 0));
      continue;
    }
    llvm::AllocaInst* copy = builder.CreateAlloca(in_memory);
    copy->setAlignment(llvm::Align(16));
    builder.CreateMemCpy(copy, llvm::Align(1), source, llvm::Align(1), bytes);
    parameter.removeAttr(llvm::Attribute::ByVal);
    arguments.push_back(builder.CreateAddrSpaceCast(copy, parameter.getType()));
  }
  llvm::CallInst* call = builder.CreateCall(&body, arguments);
  builder.CreateRetVoid();
  llvm::InlineFunctionInfo info;
  check(llvm::InlineFunction(*call, info, false, nullptr, /*InsertLifetime=*/false).isSuccess(),
        "a kernel can be inlined into its entry");
  for (llvm::CallInst* exit : calls_to(*kernel.function, "__kw_exit")) {
    exit->getParent()->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(exit->getParent());
    builder.CreateRetVoid();
    exit->eraseFromParent();
  }
}

void bind_thread(Kernel& kernel) {
  llvm::Function& entry = *kernel.function;
  llvm::Value* thread = entry.getArg(0);
  replace_calls(entry, "__kw_thread", [&](Builder&, llvm::CallInst&) { return thread; });
  replace_calls(entry, "__kw_register", [&](Builder& builder, llvm::CallInst& call) {
    return load_register(builder, entry,
                         llvm::cast<llvm::ConstantInt>(call.getArgOperand(0))->getZExtValue());
  });
  replace_calls(entry, "__kw_shared_window", [&](Builder& builder, llvm::CallInst&) {
    return load_constant(builder, builder.getPtrTy(), entry.getArg(1),
                         offsetof(BlockState, cluster_window));
  });
  bind_shared_arrays(kernel);
  // A null or wild pointer is for the checks to report, not for the optimiser to reason from.
  entry.addFnAttr(llvm::Attribute::NullPointerIsValid);
}

void gather_locals(llvm::Function& entry) {
  std::vector<std::pair<llvm::AllocaInst*, std::uint64_t>> offsets;
  std::uint64_t bytes = 0;
  llvm::Align alignment(16);
  for (llvm::Instruction& instruction : llvm::instructions(entry)) {
    auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (local == nullptr) continue;
    // Locals are registers on a GPU, so a vector access to one is never misaligned.
    const llvm::Align own = std::max(local->getAlign(), llvm::Align(16));
    alignment = std::max(alignment, own);
    offsets.emplace_back(local, llvm::alignTo(bytes, own));
    bytes =
        offsets.back().second + local->getAllocationSize(entry.getDataLayout())->getFixedValue();
  }
  if (offsets.empty()) return;

  Builder builder(&entry.getEntryBlock().front());
  llvm::AllocaInst* all = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt8Ty(), bytes));
  all->setAlignment(alignment);
  builder.CreateStore(all, field(builder, entry.getArg(0), offsetof(ThreadState, locals)));
  builder.CreateStore(builder.getInt64(bytes),
                      field(builder, entry.getArg(0), offsetof(ThreadState, locals_bytes)));
  for (const auto& [local, offset] : offsets) {
    local->replaceAllUsesWith(
        builder.CreateAddrSpaceCast(field(builder, all, offset), local->getType()));
  }
  for (const auto& [local, offset] : offsets) local->eraseFromParent();
}

void guard_control_flow(llvm::Function& entry) {
  llvm::Value* thread = entry.getArg(0);
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(entry, back_edges);
  llvm::SmallSetVector<llvm::Instruction*, 8> latches;
  for (const auto& [from, to] : back_edges) {
    latches.insert(const_cast<llvm::Instruction*>(from->getTerminator()));
  }
  for (llvm::Instruction* latch : latches) burn_fuel(*latch, thread);

  for (llvm::BasicBlock& block : entry) {
    if (!llvm::isa<llvm::UnreachableInst>(block.getTerminator())) continue;
    const auto* last = llvm::dyn_cast_or_null<llvm::CallInst>(block.getTerminator()->getPrevNode());
    if (last != nullptr && last->doesNotReturn()) continue;
    Builder builder(block.getTerminator());
    call(builder, "__kw_unreachable", builder.getVoidTy(), {thread});
  }
}

}  // namespace kw::emulator

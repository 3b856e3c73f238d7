#include "emulator/translate/translate.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>

#include "emulator/execute/symbols.h"
#include "emulator/ptx/inline_asm.h"
#include "emulator/translate/optimizer.h"
#include "emulator/translate/passes.h"
#include "emulator/unsupported.h"
#include "runtime/compile/host_codegen.h"

namespace kw::emulator {
namespace {

/// Most kernels run for less time than they take to compile, so this is far short of -O2.
constexpr std::string_view kPipeline =
    "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,sroa,simplifycfg";

/// Inlines all that a kernel calls, from the leaves up. That gives each barrier one place in the
/// text, bounds the stack, and leaves the thread in reach of every hook.
class Flattener {
 public:
  /// `probes` may be null.
  Flattener(Optimizer& optimizer, Dialect dialect, Probes* probes)
      : optimizer_(optimizer), dialect_(dialect), probes_(probes) {}

  void flatten(llvm::Function& function) {
    if (const auto [state, first] = finished_.try_emplace(&function, false); !first) {
      if (!state->second) unsupported("recursion, in '" + llvm::demangle(function.getName()) + "'");
      return;
    }
    if (probes_ != nullptr) probe_lines(function, *probes_);
    fill_locals(function);
    translate_inline_asm(function, dialect_);
    match_device_arithmetic(function, dialect_);
    instrument_accesses(function);
    // A pointer to a function may turn out to be a constant.
    do {
      for (llvm::CallInst* call : calls_to_definitions(function)) {
        flatten(*call->getCalledFunction());
        llvm::InlineFunctionInfo info;
        const llvm::InlineResult result =
            llvm::InlineFunction(*call, info, false, nullptr, /*InsertLifetime=*/false);
        if (!result.isSuccess())
          unsupported(std::string("a call with ") + result.getFailureReason());
      }
      resolve_local_checks(function);
      do {
        optimizer_.run(function, "sroa");
      } while (resolve_local_checks(function));
    } while (!calls_to_definitions(function).empty());
    finished_[&function] = true;
  }

 private:
  static std::vector<llvm::CallInst*> calls_to_definitions(llvm::Function& function) {
    std::vector<llvm::CallInst*> calls;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call == nullptr) continue;
      const llvm::Function* callee = call->getCalledFunction();
      if (callee != nullptr && !callee->isDeclaration()) calls.push_back(call);
    }
    return calls;
  }

  Optimizer& optimizer_;
  Dialect dialect_;
  Probes* probes_;
  llvm::DenseMap<llvm::Function*, bool> finished_;
};

void keep_chosen(std::vector<Kernel>& kernels, const KernelChoice& choose) {
  std::vector<std::string> symbols;
  symbols.reserve(kernels.size());
  for (const Kernel& kernel : kernels) symbols.push_back(kernel.name);
  const std::vector<std::string> chosen = choose(symbols);
  std::erase_if(kernels,
                [&](const Kernel& kernel) { return std::ranges::count(chosen, kernel.name) == 0; });
}

void require_direct_calls(const llvm::Function& kernel) {
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->getCalledFunction() == nullptr) {
      unsupported("a call through a pointer, in '" + llvm::demangle(kernel.getName()) + "'");
    }
  }
}

void keep_only_entries(llvm::Module& module, const std::vector<Kernel>& kernels) {
  for (llvm::Function& function : module) {
    if (std::ranges::count(kernels, &function, &Kernel::function) == 0) function.deleteBody();
  }
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    variable.removeDeadConstantUsers();
    if (variable.use_empty()) variable.eraseFromParent();
  }
}

void require_known_symbols(llvm::Module& module) {
  for (llvm::Function& function : module) {
    function.removeDeadConstantUsers();
    if (!function.isDeclaration() || function.use_empty()) continue;
    const std::string name = function.getName().str();
    if (function.isTargetIntrinsic()) unsupported("the builtin '" + name + "'");
    if (!function.isIntrinsic() &&
        std::ranges::count(host_symbols(), name, &JitSymbol::name) == 0) {
      unsupported("the function '" + llvm::demangle(name) + "'");
    }
  }
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.isDeclaration()) {
      unsupported("the external variable '" + llvm::demangle(variable.getName()) + "'");
    }
  }
}

}  // namespace

std::string translate_bitcode(std::string_view bitcode, Dialect dialect,
                              const KernelChoice& choose) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  auto parsed = llvm::parseBitcodeFile({bitcode, "kernel"}, context);
  if (!parsed) {
    throw UnavailableError("the emulator needs clang 19, and cannot read this clang's output: " +
                           llvm::toString(parsed.takeError()));
  }
  llvm::Module& module = **parsed;
  const auto machine = host_target_machine(HostCodegen::native);
  Optimizer optimizer(*machine);
  const bool is_foreign = choose != nullptr;
  Probes probes;
  Flattener flattener(optimizer, dialect, is_foreign ? &probes : nullptr);

  std::vector<Kernel> kernels = find_kernels(module);
  if (choose) keep_chosen(kernels, choose);
  retarget(module, *machine);
  strip_device_attributes(module);
  for (Kernel& kernel : kernels) {
    flattener.flatten(*kernel.function);
    require_direct_calls(*kernel.function);
    make_entry(kernel);
    resolve_local_checks(*kernel.function);
    if (is_foreign) probe_hazards(*kernel.function, probes);
    bind_thread(kernel);
    mark_sites(kernel);
    optimizer.run(*kernel.function, kPipeline);
    mark_signals(*kernel.function);
    bind_probes(*kernel.function);
    gather_locals(*kernel.function);
    guard_control_flow(*kernel.function);
    count_float_ops(*kernel.function);
  }
  keep_only_entries(module, kernels);
  llvm::StripDebugInfo(module);
  require_known_symbols(module);
  emit_records(module, kernels, probes);
  return emit_host_object(module, *machine);
}

}  // namespace kw::emulator

#include "emulator/translate/translate.h"

#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>

#include "emulator/amdgpu/amdgpu.h"
#include "emulator/execute/symbols.h"
#include "emulator/ptx/module.h"
#include "emulator/translate/optimizer.h"
#include "emulator/translate/passes.h"
#include "emulator/translate/separate_kernels.h"
#include "emulator/unsupported.h"
#include "runtime/compile/host_codegen.h"

namespace kw::emulator {
namespace {

/// Most kernels run for less time than they take to compile, so this is far short of -O2.
constexpr std::string_view kPipeline =
    "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,sroa,simplifycfg";

bool resolve_locals(llvm::Function& function) {
  const bool recovered = recover_local_pointers(function);
  return resolve_local_checks(function) || recovered;
}

/// In instructions. Past it, LLVM's usual code generator takes longer than its code saves, and its
/// time grows faster than the kernel.
constexpr std::size_t kLongKernel = 20'000;
/// Inlining can double a kernel at each level of calls.
constexpr std::size_t kMostInstructions = std::size_t{1} << 22;
constexpr std::size_t kDeepestCall = 256;

/// Inlines all that a kernel calls, from the leaves up. That gives each barrier one place in the
/// text, bounds the stack, and leaves the thread in reach of every hook.
class Flattener {
 public:
  /// `prepare` is applied to each function first.
  Flattener(Optimizer& optimizer, std::function<void(llvm::Function&)> prepare)
      : optimizer_(optimizer), prepare_(std::move(prepare)) {}

  /// Returns the count of its instructions.
  std::size_t flatten(llvm::Function& function, std::size_t depth = 0) {
    const auto name = [&] { return "'" + llvm::demangle(function.getName()) + "'"; };
    if (const auto [size, first] = sizes_.try_emplace(&function, 0); !first) {
      if (size->second == 0) unsupported("recursion, in " + name());
      return size->second;
    }
    if (depth > kDeepestCall) unsupported("calls that are nested as deeply as that of " + name());
    prepare_(function);
    fill_locals(function);
    instrument_accesses(function);
    // A pointer to a function may turn out to be a constant.
    do {
      std::size_t inlined = 0;
      const std::vector<llvm::CallInst*> calls = calls_to_definitions(function);
      // Each splits its block, which moves all that follows the call.
      for (llvm::CallInst* call : llvm::reverse(calls)) {
        inlined += flatten(*call->getCalledFunction(), depth + 1);
        if (inlined > kMostInstructions)
          unsupported("a function as large as " + name() + " with all that it calls");
        llvm::InlineFunctionInfo info;
        const llvm::InlineResult result =
            llvm::InlineFunction(*call, info, false, nullptr, /*InsertLifetime=*/false);
        if (!result.isSuccess())
          unsupported(std::string("a call with ") + result.getFailureReason());
      }
      resolve_locals(function);
      do {
        optimizer_.run(function, "sroa");
      } while (resolve_locals(function));
    } while (!calls_to_definitions(function).empty());
    return sizes_[&function] = function.getInstructionCount();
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
  std::function<void(llvm::Function&)> prepare_;
  /// Zero until it is finished.
  llvm::DenseMap<llvm::Function*, std::size_t> sizes_;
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
  llvm::SmallPtrSet<const llvm::Function*, 4> entries;
  for (const Kernel& kernel : kernels) entries.insert(kernel.function);
  for (llvm::Function& function : module) {
    if (!entries.contains(&function)) function.deleteBody();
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
    if (variable.isDeclaration() && !variable.getName().starts_with(kVariablePrefix)) {
      unsupported("the external variable '" + llvm::demangle(variable.getName()) + "'");
    }
  }
}

/// ptxas would refuse it, but does not run here.
void require_static_shared_fits(const Kernel& kernel) {
  constexpr std::uint64_t kMostBytes = 48 << 10;
  std::uint64_t bytes = 0;
  for (const SharedArray& array : kernel.shared)
    bytes += array.name.ends_with("'reserved'") ? 0 : array.bytes;
  if (bytes <= kMostBytes) return;
  throw InputError(fmt::format(
      "'{}' has {} bytes of static shared memory, and CUDA allows {}; more must be dynamic",
      llvm::demangle(kernel.name), bytes, kMostBytes));
}

/// The time that LLVM's quick register allocator takes for a block grows faster than its length.
void split_long_blocks(llvm::Function& function) {
  constexpr std::size_t kLongestBlock = 512;
  std::vector<llvm::Instruction*> starts;
  for (llvm::BasicBlock& block : llvm::drop_begin(function)) {
    std::size_t length = 0;
    for (llvm::Instruction& instruction : llvm::make_range(block.getFirstNonPHIIt(), block.end())) {
      if (++length % kLongestBlock == 0) starts.push_back(&instruction);
    }
  }
  // A split moves all that follows it.
  for (llvm::Instruction* start : llvm::reverse(starts)) start->getParent()->splitBasicBlock(start);
}

/// From flat kernels to the object.
std::string make_object(llvm::Module& module, std::vector<Kernel>& kernels, Optimizer& optimizer,
                        llvm::TargetMachine& machine, Probes* probes, std::optional<Origin> ptx) {
  for (Kernel& kernel : kernels) {
    require_direct_calls(*kernel.function);
    make_entry(kernel);
    resolve_locals(*kernel.function);
    if (probes != nullptr && !kernel.is_twin) probe_hazards(*kernel.function, *probes);
    bind_thread(kernel);
    if (ptx) order_blocks(*kernel.function, /*optimised=*/ptx != Origin::source || kernel.is_twin);
    watch_unset_locals(kernel, optimizer);
    mark_sites(kernel);
    optimizer.run(*kernel.function, kPipeline);
    mark_signals(*kernel.function);
    if (ptx && (ptx != Origin::source || kernel.is_twin)) narrow_widened_loads(*kernel.function);
    kernel.has_global_signals = has_global_signals(*kernel.function);
    // This also removes the casts to bfloat, in which the host may flush subnormals.
    if (ptx && call_float_atomics(*kernel.function))
      optimizer.run(*kernel.function, "instcombine<no-verify-fixpoint>");
    bind_probes(*kernel.function);
    gather_locals(*kernel.function);
    guard_control_flow(*kernel.function);
    count_float_ops(*kernel.function);
    const bool is_long = kernel.function->getInstructionCount() > kLongKernel;
    if (is_long) machine.setOptLevel(llvm::CodeGenOptLevel::None);
    if (!ptx) add_steps(*kernel.function);
    if (!is_long) cache_accesses(kernel);
    if (!is_long) unlock_atomics(*kernel.function);
    make_stops(kernel);
    if (is_long) split_long_blocks(*kernel.function);
  }
  keep_only_entries(module, kernels);
  llvm::StripDebugInfo(module);
  require_known_symbols(module);
  emit_records(module, kernels, probes == nullptr ? Probes{} : *probes);
  return emit_host_object(module, machine);
}

}  // namespace

std::string translate_ptx(const kw::ptx::Module& source, std::span<const foreign::Entry> entries,
                          Origin origin, std::string_view file, const OptimisedPtx& optimised) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("kernel", context);
  const auto machine = host_target_machine(HostCodegen::native);
  retarget(module, *machine);
  Optimizer optimizer(*machine);
  Probes probes;
  Flattener flattener(optimizer, [&](llvm::Function& function) {
    if (origin == Origin::source) probe_lines(function, probes);
  });

  const std::vector<llvm::Function*> functions =
      add_ptx_kernels(module, source, file, foreign::symbols_of(entries));
  if (origin == Origin::program) import_variables(module, source);
  std::vector<Kernel> kernels;
  for (const auto& [entry, function] : llvm::zip(entries, functions)) {
    flattener.flatten(*function);
    const Dim3 cluster = entry.limits.required_cluster.value_or(Dim3{0, 0, 0});
    kernels.push_back(
        {entry.symbol, function, entry.limits.max_threads, {cluster.x, cluster.y, cluster.z}});
  }
  std::vector<std::string> symbols;
  symbols.reserve(optimised.symbols.size());
  for (const auto& [name, symbol] : optimised.symbols) symbols.push_back(symbol);
  Flattener unprobed(optimizer, [](llvm::Function&) {});
  for (const auto& [names, function] :
       llvm::zip(optimised.symbols, add_ptx_kernels(module, optimised.source, {}, symbols))) {
    unprobed.flatten(*function);
    kernels.push_back({.name = names.first, .function = function, .is_twin = true});
  }
  std::string object = make_object(module, kernels, optimizer, *machine,
                                   origin == Origin::generated ? nullptr : &probes, origin);
  // A target such as sm_90a has no such limit.
  for (const Kernel& kernel : kernels) {
    if (kernel.is_twin && !source.target.ends_with('a')) require_static_shared_fits(kernel);
  }
  return object;
}

std::string translate_bitcode(std::string_view bitcode, const Target& target,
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
  Flattener flattener(optimizer, [&](llvm::Function& function) {
    if (is_foreign) probe_lines(function, probes);
    match_device_arithmetic(function);
  });

  std::vector<Kernel> kernels = find_kernels(module, target);
  if (choose) keep_chosen(kernels, choose);
  amdgpu::rewrite_calls(module);
  amdgpu::link_library(module, target.warp_width);
  retarget(module, *machine);
  strip_device_attributes(module);
  for (const Kernel& kernel : kernels) {
    flattener.flatten(*kernel.function);
    amdgpu::read_coordinates(*kernel.function);
  }
  return make_object(module, kernels, optimizer, *machine, is_foreign ? &probes : nullptr,
                     std::nullopt);
}

}  // namespace kw::emulator

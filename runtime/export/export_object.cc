#include "runtime/export/export_object.h"

#include <fmt/core.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <span>

#include "ir/argument_layout.h"
#include "kernwright/error.h"
#include "runtime/compile/host_codegen.h"
#include "runtime/device/launch_checks.h"
#include "runtime/export/interface.h"
#include "runtime/launch/host_abi.h"
#include "runtime/launch/host_module.h"
#include "support/check.h"
#include "support/embedded_file.h"

namespace kw {

/// launcher.c as LLVM IR, for CUDA and then for HIP.
std::span<const EmbeddedFile> export_launchers();

namespace {

std::unique_ptr<llvm::Module> parse(const std::string& text, llvm::LLVMContext& context) {
  llvm::SMDiagnostic problem;
  auto module = llvm::parseAssemblyString(text, problem, context);
  if (!module) {
    internal_error(fmt::format("invalid module to export: {}: {}", problem.getMessage().str(),
                               problem.getLineContents().take_front(200).str()));
  }
  return module;
}

/// Gives each of the host module's kernel variables its index in the handle.
void define_kernel_variables(llvm::Module& module, const Program& program,
                             std::span<const std::string> kernels) {
  for (const std::string& symbol : launched_kernels(program)) {
    llvm::GlobalVariable* variable = module.getNamedGlobal(std::string(kHostKernelPrefix) + symbol);
    const auto slot = 1 + (std::ranges::find(kernels, symbol) - kernels.begin());
    variable->setLinkage(llvm::GlobalValue::InternalLinkage);
    variable->setConstant(true);
    variable->setInitializer(llvm::ConstantExpr::getIntToPtr(
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), slot),
        variable->getValueType()));
  }
}

/// All else is local, so that a program can link many such objects.
void export_only_the_interface(llvm::Module& module, const std::string& name, bool has_workspace) {
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.isDeclaration()) continue;
    value.setLinkage(llvm::GlobalValue::InternalLinkage);
    value.setName("kw." + value.getName().str());
  }
  for (const std::string action :
       {"_load", "_launch", "_launch_in", "_workspace_bytes", "_unload"}) {
    if (action == "_launch" && !has_workspace) continue;
    llvm::Function* function = module.getFunction("kw.handle" + action);
    function->setLinkage(llvm::GlobalValue::ExternalLinkage);
    function->setDSOLocal(false);
    function->setName(name + action);
  }
}

}  // namespace

std::size_t handle_slots(std::span<const Program> variants) {
  return 2 + exported_kernels(variants).size();
}

std::string export_object(std::span<const Program> variants, const Binary& code) {
  const Program& program = variants[0];
  for (const Launch& launch : program.launches) {
    for (const Argument& argument : launch.arguments) {
      if (lay_out(argument, program).tensor_maps.empty()) continue;
      throw InputError("a launch with a tensor map cannot be exported");
    }
  }
  const bool cuda = program.target.dialect == Dialect::cuda;
  llvm::LLVMContext context;
  const auto module = parse(std::string(export_launchers()[cuda ? 0 : 1].text), context);
  const auto machine = host_target_machine(HostCodegen::portable);
  retarget(*module, *machine);
  llvm::Linker linker(*module);
  const auto link = [&](std::unique_ptr<llvm::Module> part) {
    retarget(*part, *machine);
    check(!linker.linkInModule(std::move(part)), "a host module links to its launcher");
  };
  link(parse(interface_text(variants, code.bytes), context));
  const std::vector<std::string> kernels = exported_kernels(variants);
  for (std::size_t i = 0; i < variants.size(); ++i) {
    auto host = parse(host_module_text(variants[i]), context);
    define_kernel_variables(*host, variants[i], kernels);
    host->getFunction(kHostEntrySymbol)->setName(variant_entry(i));
    link(std::move(host));
  }
  export_only_the_interface(*module, program.name, own_workspace_bytes(variants).has_value());
  module->setSourceFileName(program.name);
  return emit_host_object(*module, *machine);
}

}  // namespace kw

#include "runtime/compile/host_codegen.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include <set>

#include "support/check.h"

namespace kw {
namespace {

std::string cpu_name(HostCodegen mode) {
  return mode == HostCodegen::native ? llvm::sys::getHostCPUName().str() : "generic";
}

std::string cpu_features(HostCodegen mode) {
  if (mode != HostCodegen::native) return "";
  std::set<std::string> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features.insert((feature.getValue() ? "+" : "-") + feature.getKey().str());
  }
  std::string list;
  for (const std::string& feature : features) list += (list.empty() ? "" : ",") + feature;
  return list;
}

const llvm::Target& host_target() {
  static const llvm::Target* const target = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    std::string error;
    const llvm::Target* found =
        llvm::TargetRegistry::lookupTarget(llvm::sys::getProcessTriple(), error);
    check(found != nullptr, "LLVM has no back end for this machine: " + error);
    return found;
  }();
  return *target;
}

}  // namespace

std::unique_ptr<llvm::TargetMachine> host_target_machine(HostCodegen mode) {
  const auto level =
      mode == HostCodegen::native ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None;
  return std::unique_ptr<llvm::TargetMachine>(host_target().createTargetMachine(
      llvm::sys::getProcessTriple(), cpu_name(mode), cpu_features(mode), llvm::TargetOptions(),
      llvm::Reloc::PIC_, llvm::CodeModel::Small, level));
}

void retarget(llvm::Module& module, const llvm::TargetMachine& machine) {
  module.setTargetTriple(machine.getTargetTriple().str());
  module.setDataLayout(machine.createDataLayout());
}

std::string emit_host_object(llvm::Module& module, llvm::TargetMachine& machine) {
  std::string problems;
  llvm::raw_string_ostream report(problems);
  if (llvm::verifyModule(module, &report)) internal_error("invalid host module: " + problems);

  llvm::SmallVector<char, 0> object;
  llvm::raw_svector_ostream out(object);
  llvm::legacy::PassManager passes;
  check(!machine.addPassesToEmitFile(passes, out, nullptr, llvm::CodeGenFileType::ObjectFile),
        "LLVM emits objects for this machine");
  passes.run(module);
  return {object.data(), object.size()};
}

std::string host_codegen_identity(HostCodegen mode) {
  return "LLVM " LLVM_VERSION_STRING " " + llvm::sys::getProcessTriple() + " " + cpu_name(mode) +
         " " + cpu_features(mode);
}

}  // namespace kw

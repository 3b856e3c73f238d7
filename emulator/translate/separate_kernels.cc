#include "emulator/translate/separate_kernels.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Object/ObjectFile.h>

#include <cstring>

#include "emulator/ptx/initializer.h"
#include "emulator/ptx/linker.h"
#include "emulator/translate/compile.h"
#include "emulator/translate/translate.h"

namespace kw::emulator {

void import_variables(llvm::Module& module, const kw::ptx::Module& source) {
  for (const kw::ptx::Variable& variable : source.variables) {
    llvm::GlobalVariable* global = module.getNamedGlobal(variable.name);
    if (global == nullptr || variable.space == kw::ptx::StateSpace::shared) continue;
    if (global->isDeclaration()) continue;
    global->setInitializer(nullptr);
    global->setLinkage(llvm::GlobalValue::ExternalLinkage);
    global->setDSOLocal(false);
    global->setName(std::string(kVariablePrefix).append(variable.name));
  }
}

SeparateKernel compile_separately(const kw::ptx::Module& source, std::string_view digest,
                                  const foreign::Entry& kernel) {
  SeparateKernel compiled{cached_object({"separately", digest, kernel.symbol}, [&] {
                            return translate_ptx(source, {&kernel, 1}, Origin::program,
                                                 "module.ptx");
                          }).bytes};
  const auto object =
      llvm::cantFail(llvm::object::ObjectFile::createObjectFile({compiled.object, ""}));
  for (const llvm::object::SymbolRef& symbol : object->symbols()) {
    llvm::StringRef name = llvm::cantFail(symbol.getName());
    if (name.consume_front(kVariablePrefix)) compiled.variables.push_back(name.str());
  }
  return compiled;
}

std::string describe_variable(std::string_view symbol) {
  return "the variable '" + llvm::demangle(symbol) + "'";
}

std::uint64_t variable_bytes(const kw::ptx::Variable& variable) {
  return ptx::Initializer(variable).bytes();
}

std::string initial_value(const kw::ptx::Module& source, const kw::ptx::Variable& variable,
                          const std::function<std::uint64_t(std::string_view)>& address_of) {
  using kw::ptx::Operand;
  const std::function<std::uint64_t(const Operand&)> value_of = [&](const Operand& operand) {
    if (operand.kind == Operand::Kind::integer) return operand.bits;
    if (operand.kind == Operand::Kind::applied) return value_of(operand.parts.back());
    if (operand.kind == Operand::Kind::sum)
      return value_of(operand.parts.front()) + value_of(operand.parts.back());
    const auto function = std::ranges::find_if(source.functions, [&](const auto& candidate) {
      return candidate.name == operand.name && candidate.body;
    });
    return function == source.functions.end() ? address_of(operand.name)
                                              : ptx::function_address(source, *function);
  };
  const ptx::Initializer initializer(variable);
  std::string bytes = initializer.start();
  for (const auto& [offset, operand] : initializer.addresses()) {
    const std::uint64_t address = value_of(operand);
    std::memcpy(&bytes[offset], &address, sizeof address);
  }
  return bytes;
}

}  // namespace kw::emulator

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"
#include "emulator/translate/separate_kernels.h"

namespace kw::emulator {
namespace {

using Fields = std::vector<llvm::Constant*>;

llvm::Constant* number(llvm::Module& module, std::uint64_t value) {
  return llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), value);
}

llvm::GlobalVariable* define(llvm::Module& module, llvm::Constant* value) {
  auto* variable = new llvm::GlobalVariable(value->getType(), /*isConstant=*/true,
                                            llvm::GlobalValue::PrivateLinkage, value, "kw.record");
  module.insertGlobalVariable(variable);
  variable->setAlignment(llvm::Align(8));
  return variable;
}

llvm::GlobalVariable* list(llvm::Module& module, const Fields& fields) {
  return define(module, llvm::ConstantStruct::getAnon(module.getContext(), fields));
}

llvm::Constant* text(llvm::Module& module, const std::string& value) {
  return define(module, llvm::ConstantDataArray::getString(module.getContext(), value));
}

/// Its variables, and room for every value to be spilled.
std::uint64_t stack_bytes(const llvm::Function& entry) {
  const llvm::DataLayout& layout = entry.getDataLayout();
  std::uint64_t bytes = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(entry)) {
    if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      bytes += local->getAllocationSize(layout)->getFixedValue() + local->getAlign().value();
    } else if (instruction.getType()->isSized()) {
      bytes += llvm::alignTo(layout.getTypeAllocSize(instruction.getType()).getFixedValue(), 8);
    }
  }
  return bytes;
}

/// The least and the greatest that the entry's accesses need.
std::pair<std::uint64_t, std::uint64_t> alignments(llvm::Function& entry) {
  constexpr std::uint64_t kWidest = 16;
  std::uint64_t least = kWidest;
  std::uint64_t greatest = calls_to(entry, "__kw_copy_start").empty() ? 1 : kWidest;
  for (const char* hook : {"__kw_access", "__kw_cache_miss"}) {
    for (const llvm::CallInst* check : calls_to(entry, hook)) {
      const std::optional<AccessMode> mode = mode_of(*check);
      least = std::min<std::uint64_t>(least, mode ? mode->alignment : 1);
      greatest = std::max<std::uint64_t>(greatest, mode ? mode->alignment : kWidest);
    }
  }
  return {least, greatest};
}

/// Only optimised code joins accesses into wider ones, and keeps wgmma's accumulators in registers.
bool shows_more(const Kernel& twin, const Kernel& kernel) {
  return alignments(*twin.function).second > alignments(*kernel.function).first ||
         !calls_to(*twin.function, "__kw_wgmma").empty();
}

Fields global_records(llvm::Module& module) {
  std::vector<llvm::GlobalVariable*> variables;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.isDeclaration()) variables.push_back(&variable);
  }
  Fields fields;
  for (llvm::GlobalVariable* variable : variables) {
    const bool writable =
        !variable->isConstant() && variable->getAddressSpace() != kConstantAddressSpace;
    const std::uint64_t bytes = module.getDataLayout().getTypeAllocSize(variable->getValueType());
    fields.insert(fields.end(), {text(module, describe_variable(variable->getName())), variable,
                                 number(module, bytes), number(module, writable ? 1 : 0)});
  }
  return fields;
}

llvm::Constant* mark_records(llvm::Module& module, const std::vector<Mark>& marks) {
  Fields fields;
  llvm::StringMap<llvm::Constant*> texts;
  for (const Mark& mark : marks) {
    llvm::Constant*& shared = texts[mark.text];
    if (shared == nullptr) shared = text(module, mark.text);
    fields.insert(fields.end(), {number(module, static_cast<std::uint64_t>(mark.kind)), shared,
                                 number(module, mark.number), number(module, mark.probe)});
  }
  return list(module, fields);
}

}  // namespace

void emit_records(llvm::Module& module, const std::vector<Kernel>& kernels, const Probes& probes) {
  constexpr std::size_t kVariableFields = sizeof(VariableRecord) / sizeof(std::uint64_t);
  const Fields globals = global_records(module);
  llvm::Constant* marks = mark_records(module, probes.marks);
  llvm::StringMap<llvm::Constant*> twins;
  for (const Kernel& kernel : llvm::reverse(kernels)) {
    Fields parameters;
    for (const std::uint64_t bytes : kernel.parameter_bytes) {
      parameters.push_back(number(module, bytes));
    }
    Fields shared;
    for (const SharedArray& array : kernel.shared) {
      shared.insert(shared.end(), {text(module, array.name), number(module, array.offset),
                                   number(module, array.bytes), number(module, 1)});
    }
    Fields sites;
    llvm::StringMap<llvm::Constant*> sources;
    for (const Site& site : kernel.sites) {
      llvm::Constant*& source = sources[site.source];
      if (source == nullptr) source = text(module, site.source);
      sites.insert(sites.end(), {source, number(module, site.loop_depth)});
    }
    const bool twin_shows_more = llvm::any_of(kernels, [&](const Kernel& twin) {
      return twin.is_twin && !kernel.is_twin && twin.name == kernel.name &&
             shows_more(twin, kernel);
    });
    llvm::GlobalVariable* record =
        list(module, {text(module, llvm::demangle(kernel.name)),
                      kernel.function,
                      number(module, kernel.max_threads),
                      number(module, stack_bytes(*kernel.function)),
                      number(module, kernel.frame_bytes),
                      number(module, kernel.cache_count),
                      number(module, kernel.has_global_signals ? 1 : 0),
                      number(module, parameters.size()),
                      list(module, parameters),
                      number(module, kernel.shared.size()),
                      list(module, shared),
                      number(module, globals.size() / kVariableFields),
                      list(module, globals),
                      list(module, sites),
                      number(module, kernel.cluster[0]),
                      number(module, kernel.cluster[1]),
                      number(module, kernel.cluster[2]),
                      number(module, probes.count),
                      number(module, probes.marks.size()),
                      marks,
                      twins.contains(kernel.name) ? twins[kernel.name] : number(module, 0),
                      number(module, kernel.dynamic_shared_offset),
                      number(module, twin_shows_more ? 1 : 0),
                      number(module, kernel.has_escaping_locals ? 1 : 0)});
    if (kernel.is_twin) {
      twins[kernel.name] = record;
      continue;
    }
    record->setName(std::string(kKernelRecordPrefix) + kernel.name);
    record->setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
}

}  // namespace kw::emulator

#include "emulator/ptx/linker.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

#include "emulator/ptx/initializer.h"
#include "emulator/unsupported.h"
#include "runtime/ptx/parser.h"

namespace kw::emulator::ptx {
namespace {

unsigned address_space(StateSpace space) {
  if (space == StateSpace::shared) return kSharedAddressSpace;
  return space == StateSpace::constant ? kConstantAddressSpace : 0;
}

llvm::Function* create_function(llvm::Module& module, const std::string& name,
                                llvm::ArrayRef<llvm::Type*> parameters) {
  auto* type =
      llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), parameters, false);
  return llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, name, module);
}

}  // namespace

Signature signature_of(const syntax::Function& function) {
  Signature sizes;
  for (const auto* list : {&function.results, &function.parameters}) {
    for (const syntax::Variable& variable : *list) sizes.push_back(variable.bytes());
  }
  return sizes;
}

std::uint64_t function_address(const syntax::Module& source, const syntax::Function& function) {
  // Even, as a pointer to a member function must be, and within no buffer.
  return 16 * (&function - source.functions.data() + 1);
}

Linker::Linker(const syntax::Module& source, llvm::Module& module)
    : source_(source), module_(module) {
  for (llvm::GlobalVariable& variable : module.globals()) earlier_[variable.getName()] = &variable;
  for (const syntax::Variable& variable : source.variables) {
    const syntax::Variable*& known = declared_[variable.name];
    if (known == nullptr || !variable.is_extern) known = &variable;
  }
  for (const syntax::Function& function : source.functions) {
    const syntax::Function*& known = named_functions_[function.name];
    if (known == nullptr || function.body) known = &function;
  }
  for (const auto& [alias, name] : source.aliases) {
    const syntax::Function* function = find_function(name);
    named_functions_[alias] = function;
  }
}

const syntax::Function* Linker::find_function(std::string_view name) const {
  return named_functions_.lookup(name);
}

const Symbol* Linker::find_variable(std::string_view name) {
  if (const auto known = variables_.find(name); known != variables_.end()) return &known->second;
  const syntax::Variable* variable = declared_.lookup(name);
  if (variable == nullptr) return nullptr;
  return &variables_.try_emplace(name, add_variable(*variable)).first->second;
}

Symbol Linker::add_variable(const syntax::Variable& variable) {
  const std::string name(variable.name);
  if (variable.bits == 0) unsupported("textures and surfaces, such as '" + name + "'");
  if (variable.space < StateSpace::shared || name.starts_with("__kw_")) {
    unsupported("the variable '" + name + "' outside a function");
  }
  llvm::LLVMContext& context = module_.getContext();
  const Initializer initializer(variable);
  const auto symbol_at = [&](llvm::GlobalVariable* global) {
    return Symbol{
        .space = variable.space,
        .address = llvm::ConstantExpr::getPointerCast(global, llvm::PointerType::get(context, 0)),
        .bytes = initializer.bytes(),
        .element_bytes = variable.element_bytes()};
  };
  // Two builds of one source share its variables, but not those that the compiler makes up.
  if (llvm::GlobalVariable* known = earlier_.lookup(name);
      known != nullptr && !name.starts_with('$') && !name.starts_with("__") &&
      variable.space != StateSpace::shared && known->getValueType() == initializer.type(context)) {
    return symbol_at(known);
  }
  // Private symbols cannot be taken for those of the C library. An external one is dynamic shared
  // memory, or is refused later.
  auto* global = new llvm::GlobalVariable(
      initializer.type(context), /*isConstant=*/false,
      variable.is_extern ? llvm::GlobalValue::ExternalLinkage : llvm::GlobalValue::PrivateLinkage,
      nullptr, name, llvm::GlobalValue::NotThreadLocal, address_space(variable.space));
  module_.insertGlobalVariable(global);
  global->setAlignment(llvm::Align(std::clamp<std::uint64_t>(variable.alignment, 32, 4096)));
  if (!variable.is_extern) {
    uninitialized_.emplace_back([=, this, &context, line = variable.line] {
      global->setInitializer(initializer.value(
          context, [&](const Operand& operand) { return constant_address(operand, line); }));
    });
  }
  return symbol_at(global);
}

const Symbol& Linker::system_variable(std::string_view name, StateSpace space,
                                      std::uint64_t bytes) {
  Symbol& symbol = variables_[name];
  if (symbol.address == nullptr) {
    symbol = add_variable({.name = name, .space = space, .bits = 8, .extents = {bytes}});
  }
  return symbol;
}

llvm::Constant* Linker::constant_address(const Operand& operand, int line) {
  llvm::Type* wide = llvm::Type::getInt64Ty(module_.getContext());
  if (operand.kind == Operand::Kind::applied && operand.parts[0].name == "generic") {
    return constant_address(operand.parts[1], line);
  }
  if (operand.kind == Operand::Kind::sum && operand.parts.size() == 2 &&
      operand.parts[1].kind == Operand::Kind::integer) {
    return llvm::ConstantExpr::getAdd(constant_address(operand.parts[0], line),
                                      llvm::ConstantInt::get(wide, operand.parts[1].bits));
  }
  if (const syntax::Function* function = find_function(operand.name)) return address_of(*function);
  const Symbol* variable = find_variable(operand.name);
  if (variable == nullptr || variable->space == StateSpace::shared) {
    syntax::reject(line, "the initialiser holds what is neither a number nor a fixed address");
  }
  return llvm::ConstantExpr::getPtrToInt(
      llvm::cast<llvm::Constant>(variable->address->stripPointerCasts()), wide);
}

llvm::Function& Linker::function(const syntax::Function& source) {
  llvm::Function*& function = functions_[&source];
  if (function != nullptr) return *function;
  // With its brackets, the name is that of no hook.
  std::string name = llvm::demangle(source.name);
  if (name == source.name) name += "()";
  function =
      create_function(module_, name,
                      std::vector<llvm::Type*>(signature_of(source).size(),
                                               llvm::PointerType::get(module_.getContext(), 0)));
  undefined_.push_back(&source);
  return *function;
}

llvm::Constant* Linker::address_of(const syntax::Function& source) {
  auto* number = llvm::ConstantInt::get(llvm::Type::getInt64Ty(module_.getContext()),
                                        function_address(source_, source));
  return addresses_.insert({&source, number}).first->second;
}

void Linker::add_all_addresses() {
  // A call has a comma after the function's name, and a `mov` a semicolon.
  const auto scan = [&](llvm::StringRef text, bool in_code) {
    const auto is_in_name = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '$'; };
    while (!(text = text.drop_until(is_in_name)).empty()) {
      const llvm::StringRef word = text.take_while(is_in_name);
      text = text.drop_front(word.size());
      if (in_code && !text.starts_with(";")) continue;
      if (const syntax::Function* function = find_function(word)) address_of(*function);
    }
  };
  for (const syntax::Variable& variable : source_.variables) {
    if (variable.initializer) scan(variable.initializer->text, false);
  }
  for (const syntax::Function& function : source_.functions) {
    if (function.body) scan(function.body->text, true);
  }
}

llvm::Function& Linker::dispatcher(const Signature& signature) {
  if (dispatchers_.empty()) add_all_addresses();
  llvm::Function*& function = dispatchers_[signature];
  if (function != nullptr) return *function;
  Builder builder(module_.getContext());
  std::vector<llvm::Type*> parameters(signature.size() + 1, builder.getPtrTy());
  parameters[0] = builder.getInt64Ty();
  function = create_function(module_, "a call through a pointer", parameters);
  return *function;
}

void Linker::fill_dispatcher(const Signature& signature, llvm::Function& dispatcher) {
  const auto add_block = [&] {
    return llvm::BasicBlock::Create(module_.getContext(), "", &dispatcher);
  };
  Builder builder(add_block());
  llvm::SwitchInst* choice = builder.CreateSwitch(dispatcher.getArg(0), add_block());
  builder.SetInsertPoint(choice->getDefaultDest());
  call_hook(builder, "__kw_wild_jump");
  builder.CreateUnreachable();
  const llvm::SmallVector<llvm::Value*> arguments(
      llvm::make_pointer_range(llvm::drop_begin(dispatcher.args())));
  for (const auto& [source, address] : addresses_) {
    if (source->is_kernel || signature_of(*source) != signature) continue;
    builder.SetInsertPoint(add_block());
    choice->addCase(address, builder.GetInsertBlock());
    builder.CreateCall(&function(*source), arguments);
    builder.CreateRetVoid();
  }
}

void Linker::finish(const Define& define) {
  while (!undefined_.empty() || !uninitialized_.empty()) {
    for (; !undefined_.empty(); undefined_.pop_front()) {
      define(*undefined_.front(), function(*undefined_.front()));
    }
    for (; !uninitialized_.empty(); uninitialized_.pop_front()) uninitialized_.front()();
    // A pointer may lead to any function of its signature whose address is taken.
    for (const auto& [source, address] : addresses_) {
      if (!source->is_kernel && dispatchers_.contains(signature_of(*source))) function(*source);
    }
  }
  for (const auto& [signature, function] : dispatchers_) fill_dispatcher(signature, *function);
}

}  // namespace kw::emulator::ptx

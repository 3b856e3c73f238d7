#include "emulator/ptx/module.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <array>

#include "emulator/ptx/body.h"
#include "emulator/ptx/depot.h"
#include "emulator/unsupported.h"
#include "runtime/ptx/parser.h"

namespace kw::emulator {
namespace ptx {
namespace {

/// A function that the driver supplies. Its hook takes each parameter as 64 bits.
struct SystemCall {
  std::string_view name;
  const char* hook;
  Signature signature;
};

void define_system_call(const syntax::Function& source, llvm::Function& function) {
  const std::array calls = {SystemCall{"vprintf", "__kw_print", {4, 8, 8}},
                            SystemCall{"__assertfail", "__kw_assertion_failed", {8, 8, 4, 8, 8}}};
  const auto* known = std::ranges::find(calls, source.name, &SystemCall::name);
  if (known == calls.end() || known->signature != signature_of(source)) {
    unsupported("the function '" + llvm::demangle(source.name) + "'");
  }
  Builder builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  llvm::SmallVector<llvm::Value*> arguments;
  for (llvm::Argument& memory : llvm::drop_begin(function.args(), source.results.size())) {
    llvm::Type* type = builder.getIntNTy(8 * known->signature[memory.getArgNo()]);
    arguments.push_back(
        builder.CreateZExt(builder.CreateLoad(type, &memory), builder.getInt64Ty()));
  }
  llvm::Value* result = call_hook(builder, known->hook, arguments, builder.getInt32Ty());
  if (!source.results.empty()) builder.CreateStore(result, function.getArg(0));
  builder.CreateRetVoid();
}

/// Calls `move` with each cell of a `.reg` parameter or result, and its place in the caller's
/// memory.
template <class Move>
void for_cells(Frame& frame, const syntax::Variable& variable, llvm::Value* memory, Move move) {
  const Symbol* symbol = frame.find(variable.name);
  if (symbol == nullptr) syntax::reject(variable.line, "a parameter cannot be a range of names");
  for (const auto& [lane, cell] : llvm::enumerate(symbol->cells)) {
    llvm::Type* type = frame.builder().getIntNTy(llvm::alignTo(cell->type->getBitWidth(), 8));
    move(*cell, type, frame.builder().CreateConstGEP1_64(type, memory, lane));
  }
}

void define(Linker& linker, Lines& lines, const syntax::Function& source, llvm::Function& function,
            bool is_debug) {
  if (!source.body) return define_system_call(source, function);
  std::vector<syntax::Statement> statements = syntax::parse_body(*source.body);
  std::deque<std::string> local_names;
  split_depot(statements, local_names);
  llvm::BasicBlock* start = llvm::BasicBlock::Create(function.getContext(), "", &function);
  Frame frame(linker, *start, *llvm::BasicBlock::Create(function.getContext(), "", &function));
  Builder& builder = frame.builder();
  // Debug code, and any function's caller, keeps accumulators in memory.
  if (!is_debug && source.is_kernel) frame.ownership().find_registers(statements);
  llvm::Argument* memory = function.arg_begin();
  for (const syntax::Variable& result : source.results) frame.declare(result, memory++);
  for (const syntax::Variable& parameter : source.parameters) {
    frame.declare(parameter, memory);
    for_cells(frame, parameter, memory,
              [&](Registers::Cell& cell, llvm::Type* type, llvm::Value* at) {
                frame.registers().write(cell, builder.CreateLoad(type, at));
              });
    if (source.is_kernel) {
      memory->addAttr(llvm::Attribute::getWithByValType(
          function.getContext(), llvm::ArrayType::get(builder.getInt8Ty(), parameter.bytes())));
    }
    ++memory;
  }
  lines.start_function();
  translate_body(frame, statements, lines);
  memory = function.arg_begin();
  for (const syntax::Variable& result : source.results) {
    for_cells(frame, result, memory++,
              [&](Registers::Cell& cell, llvm::Type* type, llvm::Value* at) {
                builder.CreateStore(builder.CreateZExt(frame.registers().read(cell), type), at);
              });
  }
  builder.CreateRetVoid();
  frame.finish();
  llvm::EliminateUnreachableBlocks(function);
}

}  // namespace
}  // namespace ptx

std::vector<llvm::Function*> add_ptx_kernels(llvm::Module& module, const kw::ptx::Module& source,
                                             std::string_view file,
                                             std::span<const std::string> kernels) {
  if (source.address_bits != 64) unsupported("PTX whose addresses do not have 64 bits");
  ptx::Linker linker(source, module);
  ptx::Lines lines(module, source, file);
  std::vector<llvm::Function*> functions;
  for (const std::string& name : kernels) {
    const kw::ptx::Function* kernel = linker.find_function(name);
    if (kernel == nullptr || !kernel->is_kernel) {
      throw InputError("the module has no kernel named '" + name + "'");
    }
    functions.push_back(&linker.function(*kernel));
  }
  linker.finish([&](const kw::ptx::Function& from, llvm::Function& to) {
    ptx::define(linker, lines, from, to, source.is_debug);
  });
  return functions;
}

}  // namespace kw::emulator

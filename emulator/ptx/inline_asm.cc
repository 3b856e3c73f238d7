#include "emulator/ptx/inline_asm.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>

#include "emulator/ptx/body.h"
#include "emulator/unsupported.h"
#include "runtime/ptx/parser.h"

namespace kw::emulator {
namespace {

/// LLVM writes `%=` as a number for each use. A statement's labels are its own here.
std::string without_unique_numbers(std::string text) {
  constexpr std::string_view kNumber = "${:uid}";
  for (std::size_t at = 0; (at = text.find(kNumber, at)) != std::string::npos;)
    text.erase(at, kNumber.size());
  return text;
}

/// The statement's operands are registers with the names `$0`, `$1` and so on.
class AsmCall {
 public:
  AsmCall(llvm::CallInst& call, llvm::BasicBlock& before, ptx::Linker& linker)
      : call_(call),
        code_(*llvm::cast<llvm::InlineAsm>(call.getCalledOperand())),
        frame_(linker, before, *call.getParent()),
        builder_(frame_.builder()) {}

  void translate() {
    const std::string text = without_unique_numbers(code_.getAsmString());
    builder_.SetCurrentDebugLocation(call_.getDebugLoc());
    bind_operands();
    try {
      translate_body(frame_, kw::ptx::parse_body({text}), nullptr);
    } catch (const InputError& error) {
      throw InputError("in the asm statement '" + text + "', " + error.what());
    }
    builder_.SetInsertPoint(&call_);
    if (!outputs_.empty()) call_.replaceAllUsesWith(results());
    call_.eraseFromParent();
    frame_.finish();
  }

 private:
  llvm::Type* integer_like(llvm::Type* type) {
    const std::uint64_t bits = call_.getDataLayout().getTypeSizeInBits(type);
    if (bits > 64 || type->isAggregateType()) refuse_operands();
    return builder_.getIntNTy(bits);
  }

  [[noreturn]] void refuse_operands() const {
    unsupported("the operands '" + code_.getConstraintString() + "' of the inline PTX '" +
                code_.getAsmString() + "'");
  }

  void bind_operands() {
    unsigned number = 0;
    unsigned argument = 0;
    for (const llvm::InlineAsm::ConstraintInfo& constraint : code_.ParseConstraints()) {
      if (constraint.Type == llvm::InlineAsm::isClobber) continue;
      if (constraint.isIndirect) refuse_operands();
      const std::string name = std::string("$").append(std::to_string(number++));
      frame_.declare({.name = name, .bits = 64});
      ptx::Registers::Cell* cell = frame_.find(name)->cells[0];
      if (constraint.Type == llvm::InlineAsm::isOutput) {
        outputs_.push_back(cell);
        continue;
      }
      // An input that is tied to an output names it by number.
      const llvm::StringRef code = constraint.Codes.front();
      if (unsigned tied = 0; !code.getAsInteger(10, tied)) cell = outputs_.at(tied);
      llvm::Value* value = call_.getArgOperand(argument++);
      const bool immediate = code == "n" || code == "i";
      frame_.registers().write(
          *cell, builder_.CreateBitOrPointerCast(value, integer_like(value->getType())), immediate);
    }
  }

  llvm::Value* output(unsigned index, llvm::Type* type) {
    llvm::Value* bits = frame_.registers().read(*outputs_[index]);
    return builder_.CreateBitOrPointerCast(builder_.CreateTrunc(bits, integer_like(type)), type);
  }

  llvm::Value* results() {
    llvm::Type* type = call_.getType();
    if (!type->isStructTy()) return output(0, type);
    llvm::Value* all = llvm::PoisonValue::get(type);
    for (unsigned index = 0; index < outputs_.size(); ++index) {
      all =
          builder_.CreateInsertValue(all, output(index, type->getStructElementType(index)), index);
    }
    return all;
  }

  llvm::CallInst& call_;
  const llvm::InlineAsm& code_;
  ptx::Frame frame_;
  Builder& builder_;
  std::vector<ptx::Registers::Cell*> outputs_;
};

}  // namespace

void translate_inline_asm(llvm::Function& function, Dialect dialect) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (llvm::isa<llvm::CallBrInst>(instruction)) unsupported("asm goto");
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->isInlineAsm()) calls.push_back(call);
  }
  if (calls.empty()) return;
  const kw::ptx::Module nothing;
  ptx::Linker linker(nothing, *function.getParent());
  for (llvm::CallInst* call : calls) {
    const std::string& text = llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString();
    if (dialect == Dialect::hip && !llvm::StringRef(text).trim().empty()) {
      unsupported("the inline AMD assembly '" + text + "'");
    }
    llvm::BasicBlock& before = *call->getParent();
    before.splitBasicBlock(call);
    before.getTerminator()->eraseFromParent();
    AsmCall(*call, before, linker).translate();
  }
  linker.finish({});
}

}  // namespace kw::emulator

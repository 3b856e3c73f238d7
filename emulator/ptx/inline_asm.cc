#include "emulator/ptx/inline_asm.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <algorithm>

#include "emulator/execute/numeric.h"
#include "emulator/ptx/instruction.h"
#include "emulator/unsupported.h"

namespace kw::emulator {
namespace {

using ptx::Rule;
using ptx::Statement;

const Rule* find_rule(const Statement& statement) {
  const bool has_float = std::ranges::any_of(statement.modifiers, [](const std::string& modifier) {
    const ptx::Type* type = ptx::find_type(modifier);
    return type != nullptr && is_float(type->number);
  });
  const auto arithmetic =
      has_float || statement.opcode == "cvt" ? ptx::float_rules() : ptx::integer_rules();
  for (const std::span<const Rule> rules : {arithmetic, ptx::memory_rules(), ptx::sync_rules()}) {
    const auto rule = std::ranges::find(rules, statement.opcode, &Rule::opcode);
    if (rule != rules.end()) return &*rule;
  }
  return nullptr;
}

class AsmCall {
 public:
  explicit AsmCall(llvm::CallInst& call)
      : call_(call),
        code_(*llvm::cast<llvm::InlineAsm>(call.getCalledOperand())),
        builder_(&call) {}

  void translate(Dialect dialect) {
    const std::string& text = code_.getAsmString();
    if (dialect == Dialect::hip && !llvm::StringRef(text).trim().empty()) {
      unsupported("the inline AMD assembly '" + text + "'");
    }
    bind_operands();
    for (const Statement& statement : ptx::parse(text)) translate(statement);
    if (!outputs_.empty()) call_.replaceAllUsesWith(results());
    call_.eraseFromParent();
  }

 private:
  llvm::AllocaInst* declare(const std::string& name, bool is_predicate = false) {
    Builder at_entry(&call_.getFunction()->getEntryBlock().front());
    llvm::AllocaInst* storage = at_entry.CreateAlloca(at_entry.getInt64Ty());
    scopes_.back()[name] = {storage, is_predicate};
    return storage;
  }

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
      llvm::AllocaInst* variable = declare(std::string("$").append(std::to_string(number++)));
      if (constraint.Type == llvm::InlineAsm::isOutput) {
        outputs_.push_back(variable);
        continue;
      }
      // An input that is tied to an output names it by number.
      const llvm::StringRef code = constraint.Codes.front();
      if (unsigned tied = 0; !code.getAsInteger(10, tied)) variable = outputs_.at(tied);
      llvm::Value* value = call_.getArgOperand(argument++);
      value = builder_.CreateBitOrPointerCast(value, integer_like(value->getType()));
      const bool immediate = code == "n" || code == "i";
      builder_.CreateStore(builder_.CreateIntCast(value, builder_.getInt64Ty(), immediate),
                           variable);
    }
  }

  llvm::Value* output(unsigned index, llvm::Type* type) {
    llvm::Value* bits = builder_.CreateLoad(builder_.getInt64Ty(), outputs_[index]);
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

  void translate(const Statement& statement) {
    if (statement.opcode == "{") {
      scopes_.emplace_back();
    } else if (statement.opcode == "}") {
      if (scopes_.size() > 1) scopes_.pop_back();
    } else if (statement.opcode == ".reg") {
      const bool is_predicate = llvm::is_contained(statement.modifiers, "pred");
      for (const ptx::Operand& operand : statement.operands) declare(operand.name, is_predicate);
    } else {
      translate_instruction(statement);
    }
  }

  void translate_instruction(const Statement& statement) {
    ptx::Instruction instruction(statement, scopes_, builder_);
    const Rule* rule = find_rule(statement);
    if (rule == nullptr) instruction.refuse();
    if (statement.guard) {
      builder_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
          instruction.read(*statement.guard, ptx::kPredicate), &call_, /*Unreachable=*/false));
    }
    rule->translate(instruction);
    instruction.require_all_taken();
    builder_.SetInsertPoint(&call_);
  }

  llvm::CallInst& call_;
  const llvm::InlineAsm& code_;
  Builder builder_;
  ptx::Scopes scopes_ = ptx::Scopes(1);
  std::vector<llvm::AllocaInst*> outputs_;
};

}  // namespace

void translate_inline_asm(llvm::Function& function, Dialect dialect) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (llvm::isa<llvm::CallBrInst>(instruction)) unsupported("asm goto");
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call != nullptr && call->isInlineAsm()) calls.push_back(call);
  }
  for (llvm::CallInst* call : calls) AsmCall(*call).translate(dialect);
}

}  // namespace kw::emulator

#include <array>

#include "emulator/ptx/instruction.h"

namespace kw::emulator::ptx {
namespace {

const Symbol& label_named(Instruction& in, const Operand& operand) {
  const Symbol* symbol = in.symbol(operand);
  if (symbol == nullptr || symbol->label == nullptr) {
    in.reject("there is no label '" + std::string(operand.name) + "'");
  }
  return *symbol;
}

void branch(Instruction& in) {
  in.take("uni");
  llvm::BasicBlock* target = label_named(in, in.operand(0)).block;
  llvm::BasicBlock* block = in.builder().GetInsertBlock();
  // Inlining would move the target up into a block that only branches, out of the text's order.
  if (llvm::BasicBlock* before = block->getSinglePredecessor();
      before != nullptr && block->empty() && !in.frame().registers().block_has_writes()) {
    before->getTerminator()->replaceSuccessorWith(block, target);
  }
  in.builder().CreateBr(target);
}

/// The thread goes no further than the hook.
void stop_at(Instruction& in, llvm::StringRef hook) {
  call_hook(in.builder(), hook)->setDoesNotReturn();
  in.builder().CreateUnreachable();
}

void branch_by_index(Instruction& in) {
  Builder& builder = in.builder();
  in.take("uni");
  in.require(in.take("idx"));
  llvm::SwitchInst* choice = builder.CreateSwitch(in.read(0, kB32), in.frame().add_block());
  for (const auto& [index, target] :
       llvm::enumerate(label_named(in, in.operand(1)).label->targets)) {
    choice->addCase(builder.getInt32(index), label_named(in, target).block);
  }
  in.frame().continue_in(*choice->getDefaultDest());
  stop_at(in, "__kw_wild_jump");
}

void leave_function(Instruction& in) {
  in.take("uni");
  in.builder().CreateBr(&in.frame().end());
}

/// `call (results), function, (arguments), prototype`, of which only the function must be there.
class Call {
 public:
  explicit Call(Instruction& in) : in_(in) {
    const bool has_results = in.operand(0).kind == Operand::Kind::list;
    const std::size_t next = has_results ? 2 : 1;
    callee_ = &in.operand(next - 1);
    if (has_results) llvm::append_range(operands_, llvm::make_pointer_range(in.operand(0).parts));
    results_ = operands_.size();
    if (next < in.operand_count() && in.operand(next).kind == Operand::Kind::list) {
      llvm::append_range(operands_, llvm::make_pointer_range(in.operand(next).parts));
    }
  }

  void translate() {
    Builder& builder = in_.builder();
    Linker& linker = in_.frame().linker();
    const syntax::Function* direct =
        in_.symbol(*callee_) == nullptr ? linker.find_function(callee_->name) : nullptr;
    const Signature sizes = direct != nullptr ? signature_of(*direct) : given_sizes();
    in_.require(direct == nullptr || !direct->is_kernel);
    if (sizes.size() != operands_.size()) in_.reject("the call does not fit its function");

    std::vector<llvm::Value*> memory(sizes.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) memory[i] = pass(i, sizes[i]);
    std::vector<llvm::Value*> arguments = memory;
    if (direct == nullptr) arguments.insert(arguments.begin(), in_.read(*callee_, kB64));
    builder.CreateCall(direct != nullptr ? &linker.function(*direct) : &linker.dispatcher(sizes),
                       arguments);
    for (std::size_t i = 0; i < results_; ++i) {
      if (in_memory(i) != nullptr) continue;
      in_.write(*operands_[i], builder.CreateLoad(builder.getIntNTy(8 * sizes[i]), memory[i]));
    }
  }

 private:
  const Symbol* in_memory(std::size_t index) const {
    const Symbol* symbol = in_.symbol(*operands_[index]);
    return symbol != nullptr && symbol->space == StateSpace::param ? symbol : nullptr;
  }

  Signature given_sizes() const {
    Signature sizes;
    for (const Operand* operand : operands_) {
      const Symbol* symbol = in_.symbol(*operand);
      in_.require(symbol != nullptr);
      sizes.push_back(symbol->bytes);
      for (const Registers::Cell* cell : symbol->cells)
        sizes.back() += (cell->type->getBitWidth() + 7) / 8;
    }
    return sizes;
  }

  llvm::Value* pass(std::size_t index, std::uint64_t bytes) {
    if (const Symbol* parameter = in_memory(index)) return parameter->address;
    in_.require(bytes != 0 && bytes <= 128);
    llvm::Value* memory = in_.frame().allocate(bytes);
    if (index < results_) return memory;
    const Type type{.bits = static_cast<unsigned>(8 * bytes)};
    in_.builder().CreateStore(in_.read(*operands_[index], type), memory);
    return memory;
  }

  Instruction& in_;
  const Operand* callee_ = nullptr;
  /// The results come first.
  std::vector<const Operand*> operands_;
  std::size_t results_ = 0;
};

void call_function(Instruction& in) {
  in.take("uni");
  Call(in).translate();
}

void set_register_limit(Instruction& in) {
  in.take_required({"inc", "dec"});
  in.require(in.take("sync") && in.take("aligned") && in.take("u32"));
}

constexpr auto kControlRules = std::to_array<Rule>({
    {"bra", branch},
    {"brx", branch_by_index},
    {"call", call_function},
    {"ret", leave_function},
    {"exit", [](Instruction& in) { stop_at(in, "__kw_exit"); }},
    {"trap", [](Instruction& in) { stop_at(in, "__kw_trap"); }},
    {"brkpt", [](Instruction& in) { stop_at(in, "__kw_trap"); }},
    {"pmevent", [](Instruction& in) { in.take("mask"); }},
    {"setmaxnreg", set_register_limit},
    // Every loop gives other threads their turn.
    {"nanosleep", [](Instruction& in) { in.take_type(); }},
});

}  // namespace

std::span<const Rule> control_rules() { return kControlRules; }

}  // namespace kw::emulator::ptx

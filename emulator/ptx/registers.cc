#include "emulator/ptx/registers.h"

#include <llvm/Transforms/Utils/SSAUpdater.h>

namespace kw::emulator::ptx {

llvm::Value* Registers::read(Cell& cell) {
  if (cell.block != builder_.GetInsertBlock()) {
    cell.block = builder_.GetInsertBlock();
    cell.placeholders.push_back(
        builder_.Insert(new llvm::FreezeInst(llvm::PoisonValue::get(cell.type))));
    cell.value = cell.placeholders.back();
  }
  return cell.value;
}

void Registers::write(Cell& cell, llvm::Value* value, bool is_signed) {
  last_written_ = cell.block = builder_.GetInsertBlock();
  cell.value = builder_.CreateIntCast(value, cell.type, is_signed);
  if (!cell.writes.empty() && cell.writes.back().first == cell.block) cell.writes.pop_back();
  cell.writes.emplace_back(cell.block, cell.value);
}

void Registers::connect(llvm::BasicBlock& start) {
  Builder at_start(&start, start.getFirstNonPHIOrDbgOrAlloca());
  llvm::SmallDenseMap<llvm::IntegerType*, llvm::Value*> made;
  const auto garbage = [&](llvm::IntegerType* type) {
    llvm::Value*& value = made[type];
    if (value == nullptr) value = garbage_bits(at_start, type->getBitWidth());
    return value;
  };
  llvm::SSAUpdater updater;
  for (const Cell& cell : cells_) {
    if (cell.placeholders.empty()) continue;
    updater.Initialize(cell.type, "");
    updater.AddAvailableValue(
        &start, cell.starts_zero ? llvm::ConstantInt::get(cell.type, 0) : garbage(cell.type));
    for (const auto& [block, value] : cell.writes) updater.AddAvailableValue(block, value);
    for (llvm::Instruction* placeholder : cell.placeholders) {
      placeholder->setOperand(0, updater.GetValueInMiddleOfBlock(placeholder->getParent()));
    }
  }
  // One cell may hold another's placeholder, so none goes before all are resolved.
  for (const Cell& cell : cells_) {
    for (llvm::Instruction* placeholder : cell.placeholders) {
      llvm::Value* value = placeholder->getOperand(0);
      // Only a loop that nothing reaches can make it its own value.
      placeholder->replaceAllUsesWith(value == placeholder ? llvm::ConstantInt::get(cell.type, 0)
                                                           : value);
      placeholder->eraseFromParent();
    }
  }
}

}  // namespace kw::emulator::ptx

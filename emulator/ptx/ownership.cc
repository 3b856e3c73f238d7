#include "emulator/ptx/ownership.h"

#include <utility>

namespace kw::emulator::ptx {

llvm::ArrayRef<kw::ptx::Operand> parts_of(const kw::ptx::Operand& operand) {
  if (operand.kind == kw::ptx::Operand::Kind::vector) return operand.parts;
  return operand;
}

void Ownership::find_registers(std::span<const kw::ptx::Statement> statements) {
  const auto for_instructions = [&](std::string_view opcode, auto visit) {
    for (const kw::ptx::Statement& statement : statements) {
      const auto* instruction = std::get_if<kw::ptx::Instruction>(&statement);
      if (instruction != nullptr && instruction->opcode == opcode &&
          instruction->operands.size() >= 2) {
        visit(instruction->operands[0], instruction->operands[1]);
      }
    }
  };
  std::vector<std::string_view> open;
  for_instructions("wgmma", [&](const kw::ptx::Operand& d, const kw::ptx::Operand& a) {
    for (const kw::ptx::Operand& part : d.parts) open.push_back(part.name);
    for (const kw::ptx::Operand& part : a.parts) operands_.insert(part.name);
  });
  if (open.empty()) return;
  for (const std::string_view name : open) operands_.insert(name);
  llvm::StringMap<std::vector<std::string_view>> copies;
  for_instructions("mov", [&](const kw::ptx::Operand& to, const kw::ptx::Operand& from) {
    for (const kw::ptx::Operand& source : parts_of(from)) {
      for (const kw::ptx::Operand& part : parts_of(to)) {
        if (!part.name.empty() && part.name != "_") copies[source.name].push_back(part.name);
      }
    }
  });
  while (!open.empty()) {
    const std::string_view name = open.back();
    open.pop_back();
    if (results_.insert(name).second) llvm::append_range(open, copies[name]);
  }
}

Ownership::Cell* Ownership::tag(std::string_view name, Cell& cell) {
  if (operands_.empty() || (!operands_.contains(name) && !results_.contains(name))) return nullptr;
  Cell*& tag = tags_[&cell];
  if (tag == nullptr) {
    tag = &registers_.add(32);
    tag->starts_zero = true;
  }
  return tag;
}

void Ownership::read(std::string_view name, Cell& cell) {
  if (is_moving_ || results_.empty() || !results_.contains(name)) return;
  call_hook(builder_, "__kw_register_read", {registers_.read(*tag(name, cell))});
}

void Ownership::write(std::string_view name, Cell& cell) {
  Cell* own = tag(name, cell);
  if (is_moving_ || own == nullptr) return;
  // A copy that is overwritten is merely dropped.
  llvm::Value* before = operands_.contains(name) ? registers_.read(*own) : builder_.getInt32(0);
  registers_.write(*own,
                   call_hook(builder_, "__kw_register_write", {before}, builder_.getInt32Ty()));
}

void Ownership::move(llvm::ArrayRef<Named> to, llvm::ArrayRef<Named> from,
                     llvm::function_ref<void()> copy) {
  llvm::Value* latest = nullptr;
  for (const auto& [name, cell] : from) {
    if (results_.empty() || !results_.contains(name)) continue;
    llvm::Value* own = registers_.read(*tag(name, *cell));
    latest = latest == nullptr ? own
                               : builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, latest, own);
  }
  is_moving_ = latest != nullptr;
  copy();
  if (!std::exchange(is_moving_, false)) return;
  for (const auto& [name, cell] : to) {
    if (Cell* own = tag(name, *cell)) registers_.write(*own, latest);
  }
}

}  // namespace kw::emulator::ptx

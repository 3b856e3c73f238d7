#include "emulator/ptx/depot.h"

#include <algorithm>

#include "emulator/ptx/symbol.h"

namespace kw::emulator::ptx {
namespace {

bool is_depot(std::string_view name) { return name.starts_with("__local_depot"); }
bool is_stack_pointer(const Operand& operand) {
  return operand.name == "%SP" || operand.name == "%SPL";
}

bool mentions_stack(const Operand& operand) {
  return is_stack_pointer(operand) || is_depot(operand.name) ||
         std::ranges::any_of(operand.parts, mentions_stack);
}

bool sets_stack_pointer(const syntax::Statement& statement) {
  const auto* instruction = std::get_if<syntax::Instruction>(&statement);
  return instruction != nullptr && instruction->operands.size() == 2 &&
         (instruction->opcode == "mov" || instruction->opcode.starts_with("cvt")) &&
         is_stack_pointer(instruction->operands[0]) && mentions_stack(instruction->operands[1]);
}

/// `%SP` and the number that is added to it.
struct StackUse {
  Operand* base;
  Operand* offset;
  bool starts_variable;
};

bool is_stack_offset(const Operand& base, const Operand& offset) {
  return is_stack_pointer(base) && offset.kind == Operand::Kind::integer;
}

/// Returns false if the instruction has a use of another form.
bool add_stack_uses(syntax::Instruction& instruction, std::vector<StackUse>& uses) {
  std::vector<Operand>& operands = instruction.operands;
  if (instruction.opcode == "add" && operands.size() == 3 &&
      is_stack_offset(operands[1], operands[2])) {
    uses.push_back({&operands[1], &operands[2], true});
    return !mentions_stack(operands[0]);
  }
  for (Operand& operand : operands) {
    if (!mentions_stack(operand)) continue;
    if (operand.kind != Operand::Kind::address) return false;
    Operand& inner = operand.parts[0];
    if (inner.kind == Operand::Kind::name) {
      inner = {.kind = Operand::Kind::sum, .parts = {inner, {.kind = Operand::Kind::integer}}};
    }
    if (inner.parts.size() != 2 || !is_stack_offset(inner.parts[0], inner.parts[1])) return false;
    uses.push_back({inner.parts.data(), &inner.parts[1], false});
  }
  return true;
}

}  // namespace

void split_depot(std::vector<syntax::Statement>& statements, std::deque<std::string>& names) {
  const auto declaration = std::ranges::find_if(statements, [](const syntax::Statement& statement) {
    const auto* variable = std::get_if<syntax::Variable>(&statement);
    return variable != nullptr && variable->space == StateSpace::local && is_depot(variable->name);
  });
  if (declaration == statements.end()) return;
  const syntax::Variable depot = std::get<syntax::Variable>(*declaration);
  std::vector<StackUse> uses;
  for (syntax::Statement& statement : statements) {
    auto* instruction = std::get_if<syntax::Instruction>(&statement);
    if (instruction != nullptr && !sets_stack_pointer(statement) &&
        !add_stack_uses(*instruction, uses))
      return;
  }

  std::map<std::int64_t, std::string_view> starts = {{0, {}}};
  for (const StackUse& use : uses) {
    if (use.starts_variable && use.offset->bits < depot.bytes())
      starts[static_cast<std::int64_t>(use.offset->bits)];
  }
  std::vector<syntax::Statement> variables;
  for (auto start = starts.begin(); start != starts.end(); ++start) {
    const std::uint64_t end =
        std::next(start) == starts.end() ? depot.bytes() : std::next(start)->first;
    start->second = names.emplace_back("depot+" + std::to_string(start->first));
    variables.emplace_back(syntax::Variable{.name = start->second,
                                            .line = depot.line,
                                            .space = StateSpace::local,
                                            .bits = 8,
                                            .extents = {end - start->first},
                                            .alignment = depot.alignment});
  }
  for (const StackUse& use : uses) {
    const auto offset = static_cast<std::int64_t>(use.offset->bits);
    const auto& [start, name] = *std::prev(starts.upper_bound(std::max<std::int64_t>(offset, 0)));
    use.base->name = name;
    use.offset->bits -= start;
  }
  statements.insert(statements.erase(declaration), variables.begin(), variables.end());
  std::erase_if(statements, sets_stack_pointer);
}

}  // namespace kw::emulator::ptx

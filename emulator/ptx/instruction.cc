#include "emulator/ptx/instruction.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <array>

#include "emulator/ptx/addresses.h"
#include "emulator/ptx/initializer.h"
#include "emulator/unsupported.h"
#include "runtime/ptx/parser.h"

namespace kw::emulator::ptx {
namespace {

constexpr auto kTypes = std::to_array<Type>({
    kPredicate,
    {"b8", Number::u8, 8},
    {"b16", Number::u16, 16},
    kB32,
    kB64,
    {"b128", Number::u64, 128},
    {"u8", Number::u8, 8},
    {"u16", Number::u16, 16},
    {"u32", Number::u32, 32},
    {"u64", Number::u64, 64},
    {"s8", Number::s8, 8},
    {"s16", Number::s16, 16},
    {"s32", Number::s32, 32},
    {"s64", Number::s64, 64},
    {"f16", Number::f16, 16},
    {"bf16", Number::bf16, 16},
    {"f32", Number::f32, 32},
    {"f64", Number::f64, 64},
    {"u16x2", Number::u16, 32, 2},
    {"s16x2", Number::s16, 32, 2},
    {"f16x2", Number::f16, 32, 2},
    {"bf16x2", Number::bf16, 32, 2},
    {"f32x2", Number::f32, 64, 2},
    {"e4m3x2", Number::e4m3, 16, 2},
    {"e5m2x2", Number::e5m2, 16, 2},
});

const Type* find_type(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &Type::name);
  return found == kTypes.end() ? nullptr : found;
}

bool names_float(std::string_view modifier) {
  const Type* type = find_type(modifier);
  return type != nullptr && is_float(type->number);
}

using RuleTable = llvm::StringMap<const Rule*>;

RuleTable table_of(std::initializer_list<std::span<const Rule>> groups) {
  RuleTable table;
  for (const std::span<const Rule> rules : groups) {
    for (const Rule& rule : rules) table[rule.opcode] = &rule;
  }
  return table;
}

const Rule* find_rule(const syntax::Instruction& source) {
  static const RuleTable for_floats = table_of({float_rules()});
  static const RuleTable for_all =
      table_of({integer_rules(), bit_rules(), video_rules(), comparison_rules(), conversion_rules(),
                memory_rules(), address_rules(), warp_rules(), sync_rules(), control_rules(),
                async_rules(), tensor_rules()});
  const Rule* rule = for_floats.lookup(source.opcode);
  if (rule != nullptr && std::ranges::any_of(source.modifiers, names_float)) return rule;
  return for_all.lookup(source.opcode);
}

/// Vectors of eight have no letters for their lanes, so `elements` makes up the last four.
constexpr std::string_view kLaneNames = "xyzw4567rgba";

}  // namespace

void Instruction::translate() {
  const Rule* rule = find_rule(source_);
  require(rule != nullptr);
  rule->translate(*this);
  require(modifiers_.empty());
}

void Instruction::refuse() const {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(source_.source.text, words);
  std::string text = "the PTX instruction '" + llvm::join(words, " ") + "'";
  if (const llvm::DILocation* place = builder().getCurrentDebugLocation()) {
    text += fmt::format(", at {}:{}", llvm::sys::path::filename(place->getFilename()).str(),
                        place->getLine());
  }
  unsupported(text);
}

void Instruction::reject(const std::string& problem) const {
  syntax::reject(source_.source.line, problem);
}

bool Instruction::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<std::size_t> Instruction::take_one_of(
    std::initializer_list<std::string_view> choices) {
  for (std::size_t index = 0; index < choices.size(); ++index) {
    if (take(choices.begin()[index])) return index;
  }
  return std::nullopt;
}

std::size_t Instruction::take_required(std::initializer_list<std::string_view> choices) {
  const std::optional<std::size_t> choice = take_one_of(choices);
  if (!choice) refuse();
  return *choice;
}

void Instruction::take_each(llvm::function_ref<bool(std::string_view)> takes) {
  std::erase_if(modifiers_, takes);
}

Type Instruction::take_type() {
  const auto modifier = std::ranges::find_if(modifiers_, find_type);
  require(modifier != modifiers_.end());
  const Type type = *find_type(*modifier);
  modifiers_.erase(modifier);
  return type;
}

Type Instruction::take_integer_type() {
  const Type type = take_type();
  require(!is_float(type.number) && type.lanes == 1 && type.bits >= 16 && type.bits <= 64);
  return type;
}

unsigned Instruction::take_vector() {
  const auto choice = take_one_of({"v2", "v4", "v8"});
  return choice ? 2U << *choice : 1;
}

const Operand& Instruction::operand(std::size_t index) const {
  if (index >= operand_count()) reject("'" + std::string(opcode()) + "' lacks an operand");
  return source_.operands[index];
}

std::vector<Operand> Instruction::elements(const Operand& operand, std::size_t count) const {
  if (count == 1) return {operand};
  std::vector<Operand> parts =
      operand.kind == Operand::Kind::vector ? operand.parts : std::vector<Operand>();
  if (const Symbol* vector = symbol(operand)) {
    for (std::size_t lane = 0; lane < vector->cells.size(); ++lane) {
      parts.push_back({.name = operand.name, .component = kLaneNames.substr(lane, 1)});
    }
  }
  if (parts.size() != count) reject("expected a vector of " + std::to_string(count));
  return parts;
}

const Symbol* Instruction::symbol(const Operand& operand) const {
  return operand.kind == Operand::Kind::name ? frame_.find(operand.name) : nullptr;
}

Registers::Cell* Instruction::plain_register(const Operand& operand) const {
  const Symbol* found = symbol(operand);
  return found != nullptr && found->cells.size() == 1 && !operand.negated ? found->cells[0]
                                                                          : nullptr;
}

bool Instruction::is_predicate(const Operand& operand) const {
  const Symbol* found = symbol(operand);
  return found != nullptr && !found->cells.empty() && found->cells[0]->type->isIntegerTy(1);
}

llvm::ArrayRef<Registers::Cell*> Instruction::cells(const Symbol& symbol,
                                                    const Operand& operand) const {
  if (symbol.cells.empty()) reject("'" + std::string(operand.name) + "' is not a register");
  if (operand.component.empty()) return symbol.cells;
  const std::size_t lane = kLaneNames.find(operand.component);
  require(operand.component.size() == 1 && lane != std::string_view::npos &&
          lane % 8 < symbol.cells.size());
  return symbol.cells[lane % 8];
}

llvm::Value* Instruction::special(Register name) {
  return call(builder(), "__kw_register", builder().getInt32Ty(),
              {builder().getInt32(static_cast<unsigned>(name))});
}

llvm::Value* Instruction::read_name(const Operand& operand) {
  if (const Symbol* found = symbol(operand)) {
    if (found->address != nullptr) return address_of(builder(), *found);
    llvm::SmallVector<llvm::Value*> lanes;
    for (Registers::Cell* cell : cells(*found, operand)) {
      frame_.ownership().read(operand.name, *cell);
      lanes.push_back(frame_.registers().read(*cell));
    }
    return join(lanes);
  }
  if (const syntax::Function* function = frame_.linker().find_function(operand.name)) {
    return frame_.linker().address_of(*function);
  }
  llvm::Value* value = read_special_register(*this, operand);
  if (value == nullptr) reject("'" + std::string(operand.name) + "' is not declared");
  return value;
}

llvm::Value* Instruction::read(const Operand& operand, const Type& type) {
  Builder& to = builder();
  llvm::Type* integer = to.getIntNTy(type.bits);
  switch (operand.kind) {
    case Operand::Kind::integer:
      require(operand.bits == 0 || !is_float(type.number));
      if (type.bits == 1) return to.getInt1(operand.bits != 0);
      return to.CreateSExtOrTrunc(to.getInt64(operand.bits), integer);
    case Operand::Kind::single:
    case Operand::Kind::real:
      require((type.bits == 32 || type.bits == 64) && type.lanes == 1);
      return to.getIntN(type.bits, literal_bits(operand, type.bits));
    case Operand::Kind::name: {
      llvm::Value* value = to.CreateZExtOrTrunc(read_name(operand), integer);
      return operand.negated ? to.CreateNot(value) : value;
    }
    case Operand::Kind::sum: {
      llvm::Value* sum = read(operand.parts[0], type);
      for (const Operand& term : llvm::drop_begin(operand.parts))
        sum = to.CreateAdd(sum, read(term, type));
      return sum;
    }
    case Operand::Kind::element: {
      const Symbol* array = symbol(operand.parts[0]);
      require(array != nullptr && array->address != nullptr);
      return to.CreateAdd(read(operand.parts[0], type),
                          to.CreateMul(read(operand.parts[1], type),
                                       llvm::ConstantInt::get(integer, array->element_bytes)));
    }
    case Operand::Kind::vector: {
      require(!operand.parts.empty() && type.bits % operand.parts.size() == 0);
      if (operand.parts.size() == 1) return read(operand.parts[0], type);
      const Type piece{.bits = static_cast<unsigned>(type.bits / operand.parts.size())};
      llvm::SmallVector<llvm::Value*> pieces;
      for (const Operand& part : operand.parts) pieces.push_back(read(part, piece));
      return join(pieces);
    }
    default:
      refuse();
  }
}

void Instruction::write(const Operand& operand, llvm::Value* value, bool is_signed) {
  const auto piece = [&](std::size_t index, std::size_t count) {
    const unsigned bits = value->getType()->getIntegerBitWidth();
    require(bits % count == 0);
    return extract(value, index, bits / count);
  };
  if (operand.kind == Operand::Kind::vector) {
    for (const auto& [index, part] : llvm::enumerate(operand.parts)) {
      write(part, piece(index, operand.parts.size()), is_signed);
    }
    return;
  }
  require(operand.kind == Operand::Kind::name);
  if (operand.name == "_") return;
  const Symbol* found = symbol(operand);
  if (found == nullptr) reject("'" + std::string(operand.name) + "' is not declared");
  const llvm::ArrayRef<Registers::Cell*> lanes = cells(*found, operand);
  for (const auto& [index, cell] : llvm::enumerate(lanes)) {
    frame_.ownership().write(operand.name, *cell);
    frame_.registers().write(*cell, piece(index, lanes.size()), is_signed);
  }
}

void Instruction::write_pair(llvm::Value* first, llvm::Value* second) {
  const Operand& to = operand(0);
  if (to.kind != Operand::Kind::pair) return write(first);
  write(to.parts[0], first);
  write(to.parts[1], second);
}

llvm::Value* Instruction::to_real(llvm::Value* bits, Number number) {
  Builder& to = builder();
  switch (number) {
    case Number::f16:
      return to.CreateFPExt(to.CreateBitCast(bits, to.getHalfTy()), to.getFloatTy());
    case Number::bf16:
      return to.CreateBitCast(join({to.getInt16(0), bits}), to.getFloatTy());
    case Number::f32:
      return to.CreateBitCast(bits, to.getFloatTy());
    case Number::f64:
      return to.CreateBitCast(bits, to.getDoubleTy());
    default:
      refuse();
  }
}

llvm::Value* Instruction::to_bits(llvm::Value* real) {
  return builder().CreateBitCast(real, builder().getIntNTy(real->getType()->getScalarSizeInBits()));
}

llvm::Value* Instruction::extract(llvm::Value* value, unsigned index, unsigned bits) {
  if (index != 0) value = builder().CreateLShr(value, std::uint64_t{index} * bits);
  return builder().CreateTrunc(value, builder().getIntNTy(bits));
}

llvm::Value* Instruction::join(llvm::ArrayRef<llvm::Value*> pieces) {
  Builder& to = builder();
  const unsigned bits = pieces[0]->getType()->getIntegerBitWidth();
  llvm::Type* whole = to.getIntNTy(bits * pieces.size());
  llvm::Value* value = to.CreateZExt(pieces[0], whole);
  for (std::size_t index = 1; index < pieces.size(); ++index) {
    value = to.CreateOr(value, to.CreateShl(to.CreateZExt(pieces[index], whole), index * bits));
  }
  return value;
}

}  // namespace kw::emulator::ptx

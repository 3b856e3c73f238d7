#include "emulator/ptx/instruction.h"

#include <algorithm>
#include <array>

#include "emulator/unsupported.h"

namespace kw::emulator::ptx {
namespace {

constexpr auto kTypes = std::to_array<Type>({
    kPredicate,
    {"b8", Number::u8, 8},
    {"b16", Number::u16, 16},
    kB32,
    kB64,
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
    {"f16x2", Number::f16, 32, 2},
    {"bf16x2", Number::bf16, 32, 2},
    {"e4m3x2", Number::e4m3, 16, 2},
    {"e5m2x2", Number::e5m2, 16, 2},
});

struct SpecialRegister {
  std::string_view name;
  Register first;
  bool has_axes = false;
};

constexpr auto kSpecialRegisters = std::to_array<SpecialRegister>({
    {"%tid", Register::thread_x, true},
    {"%ntid", Register::block_dim_x, true},
    {"%ctaid", Register::block_x, true},
    {"%nctaid", Register::grid_dim_x, true},
    {"%clusterid", Register::cluster_x, true},
    {"%nclusterid", Register::cluster_count_x, true},
    {"%cluster_ctaid", Register::block_in_cluster_x, true},
    {"%cluster_nctaid", Register::cluster_dim_x, true},
    {"%cluster_ctarank", Register::cluster_rank},
    {"%cluster_nctarank", Register::cluster_blocks},
    {"%laneid", Register::lane},
    {"%warpid", Register::warp},
    {"%smid", Register::sm},
    {"%nsmid", Register::sm_count},
    {"%dynamic_smem_size", Register::dynamic_shared_bytes},
});

}  // namespace

const Type* find_type(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &Type::name);
  return found == kTypes.end() ? nullptr : found;
}

Instruction::Instruction(const Statement& statement, const Scopes& scopes, Builder& builder)
    : statement_(statement), scopes_(scopes), builder_(builder), modifiers_(statement.modifiers) {}

void Instruction::refuse() const { unsupported("the inline PTX '" + statement_.text + "'"); }

bool Instruction::take(std::string_view modifier) { return std::erase(modifiers_, modifier) != 0; }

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

Type Instruction::take_type() {
  for (auto modifier = modifiers_.begin(); modifier != modifiers_.end(); ++modifier) {
    if (const Type* type = find_type(*modifier)) {
      modifiers_.erase(modifier);
      return *type;
    }
  }
  refuse();
}

const Operand& Instruction::operand(std::size_t index) const {
  require(index < operand_count());
  return statement_.operands[index];
}

Variable Instruction::find(const std::string& name) const {
  for (const auto& scope : llvm::reverse(scopes_)) {
    if (const auto found = scope.find(name); found != scope.end()) return found->second;
  }
  return {};
}

llvm::Value* Instruction::special(Register name) {
  return call(builder_, "__kw_register", builder_.getInt32Ty(),
              {builder_.getInt32(static_cast<unsigned>(name))});
}

llvm::Value* Instruction::read_special(const std::string& name) {
  for (const auto& [stem, first, has_axes] : kSpecialRegisters) {
    if (!has_axes && name == stem) return special(first);
    for (unsigned axis = 0; has_axes && axis < 3; ++axis) {
      if (name != std::string(stem) + '.' + "xyz"[axis]) continue;
      return special(static_cast<Register>(static_cast<unsigned>(first) + axis));
    }
  }
  if (name == "WARP_SZ") return builder_.getInt32(32);
  llvm::Value* equal = builder_.CreateShl(builder_.getInt32(1), special(Register::lane));
  llvm::Value* below = builder_.CreateSub(equal, builder_.getInt32(1));
  if (name == "%lanemask_eq") return equal;
  if (name == "%lanemask_lt") return below;
  if (name == "%lanemask_ge") return builder_.CreateNot(below);
  if (name == "%lanemask_le") return builder_.CreateOr(below, equal);
  require(name == "%lanemask_gt");
  return builder_.CreateNot(builder_.CreateOr(below, equal));
}

llvm::Value* Instruction::read(const Operand& operand, const Type& type) {
  llvm::Type* integer = builder_.getIntNTy(type.bits);
  if (operand.kind == Operand::Kind::integer) {
    require(operand.bits == 0 || type.number < Number::e4m3);
    return builder_.CreateTrunc(builder_.getInt64(operand.bits), integer);
  }
  if (operand.kind == Operand::Kind::real) {
    require(type.bits >= 32 && type.lanes == 1);
    return to_bits(llvm::ConstantFP::get(
        type.bits == 32 ? builder_.getFloatTy() : builder_.getDoubleTy(), operand.real));
  }
  require(operand.kind == Operand::Kind::name);
  llvm::AllocaInst* variable = find(operand.name).storage;
  llvm::Value* value = variable != nullptr ? builder_.CreateLoad(builder_.getInt64Ty(), variable)
                                           : read_special(operand.name);
  value = builder_.CreateZExtOrTrunc(value, integer);
  return operand.negated ? builder_.CreateNot(value) : value;
}

void Instruction::write(const Operand& operand, llvm::Value* value, bool is_signed) {
  require(operand.kind == Operand::Kind::name);
  if (operand.name == "_") return;
  llvm::AllocaInst* variable = find(operand.name).storage;
  require(variable != nullptr);
  builder_.CreateStore(builder_.CreateIntCast(value, builder_.getInt64Ty(), is_signed), variable);
}

llvm::Value* Instruction::to_real(llvm::Value* bits, Number number) {
  llvm::Type* single = builder_.getFloatTy();
  switch (number) {
    case Number::f16:
      return builder_.CreateFPExt(builder_.CreateBitCast(bits, builder_.getHalfTy()), single);
    case Number::bf16:
      return builder_.CreateBitCast(join({builder_.getInt16(0), bits}), single);
    case Number::f32:
      return builder_.CreateBitCast(bits, single);
    case Number::f64:
      return builder_.CreateBitCast(bits, builder_.getDoubleTy());
    default:
      refuse();
  }
}

llvm::Value* Instruction::to_bits(llvm::Value* real) {
  return builder_.CreateBitCast(real, builder_.getIntNTy(real->getType()->getScalarSizeInBits()));
}

llvm::Value* Instruction::extract(llvm::Value* value, unsigned index, unsigned bits) {
  if (index != 0) value = builder_.CreateLShr(value, std::uint64_t{index} * bits);
  return builder_.CreateTrunc(value, builder_.getIntNTy(bits));
}

llvm::Value* Instruction::join(llvm::ArrayRef<llvm::Value*> pieces) {
  const unsigned bits = pieces[0]->getType()->getIntegerBitWidth();
  llvm::Type* whole = builder_.getIntNTy(bits * pieces.size());
  llvm::Value* value = builder_.CreateZExt(pieces[0], whole);
  for (std::size_t index = 1; index < pieces.size(); ++index) {
    value = builder_.CreateOr(
        value, builder_.CreateShl(builder_.CreateZExt(pieces[index], whole), index * bits));
  }
  return value;
}

}  // namespace kw::emulator::ptx

#include <array>

#include "emulator/execute/numeric.h"
#include "emulator/ptx/instruction.h"

// Instructions that move data, between registers or through memory.
namespace kw::emulator::ptx {
namespace {

using llvm::AtomicOrdering;
using llvm::Value;

void move(Instruction& in) {
  const Type type = in.take_type();
  const Operand& to = in.operand(0);
  const Operand& from = in.operand(1);
  if (from.kind == Operand::Kind::vector) {
    const Type piece{.bits = static_cast<unsigned>(type.bits / from.parts.size())};
    llvm::SmallVector<Value*> pieces;
    for (const Operand& part : from.parts) pieces.push_back(in.read(part, piece));
    in.write(in.join(pieces));
  } else if (to.kind == Operand::Kind::vector) {
    Value* whole = in.read(from, type);
    for (unsigned index = 0; index < to.parts.size(); ++index) {
      in.write(to.parts[index], in.extract(whole, index, type.bits / to.parts.size()));
    }
  } else {
    in.write(in.read(from, type));
  }
}

void select(Instruction& in) {
  const Type type = in.take_type();
  in.write(in.builder().CreateSelect(in.read(3, kPredicate), in.read(1, type), in.read(2, type)));
}

Space take_space(Instruction& in) {
  if (in.take("global")) return Space::global;
  if (in.take("shared::cluster")) return Space::shared_cluster;
  return in.take_one_of({"shared", "shared::cta"}) ? Space::shared : Space::generic;
}

/// Hints change no value.
void take_cache_hints(Instruction& in) {
  in.take_one_of({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  in.take_one_of({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
                  "L1::no_allocate"});
  in.take_one_of({"L2::evict_normal", "L2::evict_unchanged", "L2::evict_first", "L2::evict_last"});
  in.take_one_of({"L2::64B", "L2::128B", "L2::256B"});
  in.take("L2::cache_hint");
}

llvm::SyncScope::ID take_scope(Instruction& in) {
  constexpr std::array kNames = {"block", "cluster", "", ""};
  const auto choice = in.take_one_of({"cta", "cluster", "gpu", "sys"});
  return in.builder().getContext().getOrInsertSyncScopeID(choice ? kNames.at(*choice) : "");
}

std::optional<AtomicOrdering> take_ordering(Instruction& in) {
  constexpr std::array kOrderings = {AtomicOrdering::Monotonic, AtomicOrdering::Acquire,
                                     AtomicOrdering::Release, AtomicOrdering::AcquireRelease};
  in.take("weak");
  const auto choice = in.take_one_of({"relaxed", "acquire", "release", "acq_rel"});
  return choice ? std::optional(kOrderings.at(*choice)) : std::nullopt;
}

Value* window(Builder& builder) {
  return builder.CreatePtrToInt(call_hook(builder, "__kw_shared_window", {}, builder.getPtrTy()),
                                builder.getInt64Ty());
}

Value* to_generic(Builder& builder, Value* address, Space space) {
  if (space < Space::shared) return address;
  return builder.CreateAdd(window(builder), builder.CreateAnd(address, 0xffff'ffff));
}

Value* from_generic(Builder& builder, Value* address, Space space) {
  return space < Space::shared ? address : builder.CreateSub(address, window(builder));
}

Value* pointer(Instruction& in, std::size_t index, Space space) {
  Builder& builder = in.builder();
  const Operand& operand = in.operand(index);
  in.require(operand.kind == Operand::Kind::address);
  Value* address = builder.getInt64(0);
  for (const Operand& term : operand.parts)
    address = builder.CreateAdd(in.read(term, kB64), address);
  return builder.CreateIntToPtr(to_generic(builder, address, space), builder.getPtrTy());
}

/// What `ld` and `st` have in common.
struct Transfer {
  Transfer(Instruction& in, const Operand& data)
      : space(take_space(in)),
        scope(take_scope(in)),
        ordering(take_ordering(in)),
        is_volatile(in.take("volatile")),
        type(in.take_type()),
        registers(data.kind == Operand::Kind::vector ? std::span(data.parts) : std::span(&data, 1)),
        alignment(1) {
    take_cache_hints(in);
    const auto vector = in.take_one_of({"v2", "v4", "v8"});
    in.require(registers.size() == (vector ? 2U << *vector : 1U) && type.bits >= 8);
    alignment = llvm::Align(registers.size() * type.bits / 8);
    value_type = in.builder().getIntNTy(type.bits);
    if (vector) value_type = llvm::FixedVectorType::get(value_type, registers.size());
  }

  template <class Access>
  void qualify(Access& access) const {
    set_space(access, space);
    // A vector is not atomic as a whole.
    access.setVolatile(is_volatile || (ordering && registers.size() > 1));
    if (ordering && registers.size() == 1) access.setAtomic(*ordering, scope);
  }

  Space space;
  llvm::SyncScope::ID scope;
  std::optional<AtomicOrdering> ordering;
  bool is_volatile;
  Type type;
  std::span<const Operand> registers;
  llvm::Align alignment;
  llvm::Type* value_type = nullptr;
};

void load(Instruction& in) {
  Builder& builder = in.builder();
  const Transfer transfer(in, in.operand(0));
  in.require(!transfer.ordering || !llvm::isReleaseOrStronger(*transfer.ordering));
  llvm::LoadInst* value = builder.CreateAlignedLoad(
      transfer.value_type, pointer(in, 1, transfer.space), transfer.alignment);
  transfer.qualify(*value);
  if (in.take("nc") || in.opcode() == "ldu") set_read_only(*value);
  for (std::size_t index = 0; index < transfer.registers.size(); ++index) {
    in.write(transfer.registers[index],
             transfer.registers.size() == 1 ? value : builder.CreateExtractElement(value, index),
             is_signed(transfer.type.number));
  }
}

void store(Instruction& in) {
  Builder& builder = in.builder();
  const Transfer transfer(in, in.operand(1));
  in.require(!transfer.ordering || !llvm::isAcquireOrStronger(*transfer.ordering));
  Value* value = llvm::PoisonValue::get(transfer.value_type);
  for (std::size_t index = 0; index < transfer.registers.size(); ++index) {
    Value* part = in.read(transfer.registers[index], transfer.type);
    value = transfer.registers.size() == 1 ? part : builder.CreateInsertElement(value, part, index);
  }
  transfer.qualify(
      *builder.CreateAlignedStore(value, pointer(in, 0, transfer.space), transfer.alignment));
}

llvm::AtomicRMWInst::BinOp take_update(Instruction& in, Number number) {
  using U = llvm::AtomicRMWInst;
  if (is_float(number)) {
    in.require(number >= Number::f32 && in.take("add"));
    return U::FAdd;
  }
  const bool sign = is_signed(number);
  const std::array updates = {U::Add,
                              U::And,
                              U::Or,
                              U::Xor,
                              U::Xchg,
                              U::UIncWrap,
                              U::UDecWrap,
                              sign ? U::Min : U::UMin,
                              sign ? U::Max : U::UMax};
  return updates.at(
      in.take_required({"add", "and", "or", "xor", "exch", "inc", "dec", "min", "max"}));
}

/// `red` is `atom` with no result.
void atomic(Instruction& in) {
  Builder& builder = in.builder();
  const std::size_t first = in.opcode() == "atom" ? 1 : 0;
  const Space space = take_space(in);
  const llvm::SyncScope::ID scope = take_scope(in);
  const AtomicOrdering ordering = take_ordering(in).value_or(AtomicOrdering::Monotonic);
  const Type type = in.take_type();
  in.require(type.bits >= 16);
  take_cache_hints(in);
  Value* address = pointer(in, first, space);
  Value* value = in.read(first + 1, type);
  const llvm::Align alignment(type.bits / 8);
  if (in.take("cas")) {
    auto* swap = builder.CreateAtomicCmpXchg(
        address, value, in.read(first + 2, type), alignment, ordering,
        llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(ordering), scope);
    set_space(*swap, space);
    in.write(builder.CreateExtractValue(swap, 0));
    return;
  }
  const auto kind = take_update(in, type.number);
  if (is_float(type.number)) value = in.to_real(value, type.number);
  auto* update = builder.CreateAtomicRMW(kind, address, value, alignment, ordering, scope);
  set_space(*update, space);
  if (first == 1) in.write(in.to_bits(update));
}

void prefetch(Instruction& in) {
  take_space(in);
  take_cache_hints(in);
  in.take_one_of({"L1", "L2"});
}

void create_policy(Instruction& in) {
  in.require(in.take("fractional") && in.take("b64"));
  take_cache_hints(in);
  take_cache_hints(in);
  in.write(in.builder().getInt64(0));
}

void convert_address(Instruction& in) {
  const bool to_space = in.take("to");
  const Space space = take_space(in);
  in.require(in.take("u64"));
  in.write((to_space ? from_generic : to_generic)(in.builder(), in.read(1, kB64), space));
}

void map_address(Instruction& in) {
  Builder& builder = in.builder();
  const Space space = take_space(in);
  in.take_required({"u32", "u64"});
  Value* mapped = call_hook(builder, "__kw_map_shared",
                            {to_generic(builder, in.read(1, kB64), space), in.read(2, kB32)},
                            builder.getInt64Ty());
  in.write(from_generic(builder, mapped, space));
}

void copy_async(Instruction& in) {
  Builder& builder = in.builder();
  in.require(in.take("async"));
  if (in.take("commit_group")) {
    call_hook(builder, "__kw_copy_commit");
  } else if (in.take("wait_group")) {
    call_hook(builder, "__kw_copy_wait", {in.read(0, kB32)});
  } else if (in.take("wait_all")) {
    call_hook(builder, "__kw_copy_commit");
    call_hook(builder, "__kw_copy_wait", {builder.getInt32(0)});
  } else {
    in.require(in.take("global") && take_space(in) == Space::shared);
    const std::size_t operands = in.operand_count() - (in.take("L2::cache_hint") ? 1 : 0);
    take_cache_hints(in);
    Value* bytes = in.read(2, kB32);
    Value* source_bytes = bytes;
    if (operands > 3 && in.is_predicate(in.operand(3))) {
      source_bytes = builder.CreateSelect(in.read(3, kPredicate), builder.getInt32(0), bytes);
    } else if (operands > 3) {
      source_bytes = in.read(3, kB32);
    }
    call_hook(builder, "__kw_copy_start",
              {pointer(in, 0, Space::shared), pointer(in, 1, Space::global), bytes, source_bytes});
  }
}

constexpr auto kMemoryRules = std::to_array<Rule>({
    {"mov", move},
    {"selp", select},
    {"ld", load},
    {"ldu", load},
    {"st", store},
    {"atom", atomic},
    {"red", atomic},
    {"prefetch", prefetch},
    {"createpolicy", create_policy},
    {"cvta", convert_address},
    {"mapa", map_address},
    {"cp", copy_async},
});

}  // namespace

std::span<const Rule> memory_rules() { return kMemoryRules; }

}  // namespace kw::emulator::ptx

#include <array>

#include "emulator/ptx/addresses.h"
#include "emulator/ptx/async_rules.h"

// Instructions that move data, between registers or through memory.
namespace kw::emulator::ptx {
namespace {

using llvm::AtomicOrdering;
using llvm::Value;

llvm::SmallVector<Ownership::Named> named_registers(const Instruction& in, std::size_t index) {
  llvm::SmallVector<Ownership::Named> named;
  for (const Operand& part : parts_of(in.operand(index))) {
    if (Registers::Cell* cell = in.plain_register(part)) named.emplace_back(part.name, cell);
  }
  return named;
}

/// All sources are read before any is written.
void move(Instruction& in) {
  const unsigned count = in.take_vector();
  const Type type = in.take_type();
  in.frame().ownership().move(named_registers(in, 0), named_registers(in, 1), [&] {
    llvm::SmallVector<Value*> values;
    for (const Operand& from : in.elements(in.operand(1), count))
      values.push_back(in.read(from, type));
    for (const auto& [to, value] : llvm::zip(in.elements(in.operand(0), count), values))
      in.write(to, value);
  });
}

llvm::SyncScope::ID take_scope(Instruction& in) {
  constexpr std::array kNames = {"block", "cluster", "", ""};
  const auto choice = in.take_one_of({"cta", "cluster", "gpu", "sys"});
  return in.builder().getContext().getOrInsertSyncScopeID(choice ? kNames.at(*choice) : "");
}

std::optional<AtomicOrdering> take_ordering(Instruction& in) {
  constexpr std::array kOrderings = {AtomicOrdering::Monotonic, AtomicOrdering::Acquire,
                                     AtomicOrdering::Release, AtomicOrdering::AcquireRelease};
  in.take_one_of({"weak", "mmio"});
  const auto choice = in.take_one_of({"relaxed", "acquire", "release", "acq_rel"});
  return choice ? std::optional(kOrderings.at(*choice)) : std::nullopt;
}

/// What `ld`, `st` and `atom` have in common.
struct Transfer {
  explicit Transfer(Instruction& in)
      : window(take_window(in)),
        scope(take_scope(in)),
        ordering(take_ordering(in)),
        count(in.take_vector()),
        type(in.take_type()) {
    in.require(type.bits >= 8 && count * type.bits <= (ordering ? 128 : 256));
    // What goes past the block's own cache is as good as volatile, if it is a scalar.
    const bool uncached = in.take_one_of({"cg", "cv", "wt"}).has_value();
    read_only = in.take("nc") || in.opcode() == "ldu";
    is_volatile = in.take("volatile") || (uncached && count == 1 && !read_only);
    take_cache_hints(in);
  }

  llvm::Align alignment() const { return llvm::Align(count * type.bits / 8); }
  /// LLVM has no atomic vectors.
  bool is_vector() const { return count > 1 && !ordering; }
  llvm::Type* value_type(Builder& builder) const {
    if (is_vector()) return llvm::FixedVectorType::get(builder.getIntNTy(type.bits), count);
    return builder.getIntNTy(count * type.bits);
  }

  template <class Access>
  void qualify(Access& access) const {
    set_space(access, window.space);
    if (read_only) set_read_only(access);
    access.setVolatile(is_volatile);
    if (ordering) access.setAtomic(*ordering, scope);
  }

  Window window;
  llvm::SyncScope::ID scope;
  std::optional<AtomicOrdering> ordering;
  unsigned count;
  Type type;
  bool read_only = false;
  bool is_volatile = false;
};

void load(Instruction& in) {
  Builder& builder = in.builder();
  const Transfer transfer(in);
  in.require(!transfer.ordering || !llvm::isReleaseOrStronger(*transfer.ordering));
  llvm::LoadInst* value = builder.CreateAlignedLoad(
      transfer.value_type(builder), pointer(in, 1, transfer.window), transfer.alignment());
  transfer.qualify(*value);
  for (const auto& [index, to] : llvm::enumerate(in.elements(in.operand(0), transfer.count))) {
    in.write(to,
             transfer.is_vector() ? builder.CreateExtractElement(value, index)
                                  : in.extract(value, index, transfer.type.bits),
             is_signed(transfer.type.number));
  }
}

void store(Instruction& in) {
  if (in.take("async")) return store_async(in);
  Builder& builder = in.builder();
  const Transfer transfer(in);
  in.require(!transfer.ordering || !llvm::isAcquireOrStronger(*transfer.ordering));
  llvm::SmallVector<Value*> parts;
  for (const Operand& from : in.elements(in.operand(1), transfer.count)) {
    parts.push_back(in.read(from, transfer.type));
  }
  Value* value =
      transfer.is_vector() ? llvm::PoisonValue::get(transfer.value_type(builder)) : in.join(parts);
  for (std::size_t index = 0; transfer.is_vector() && index < parts.size(); ++index) {
    value = builder.CreateInsertElement(value, parts[index], index);
  }
  transfer.qualify(
      *builder.CreateAlignedStore(value, pointer(in, 0, transfer.window), transfer.alignment()));
}

llvm::AtomicRMWInst::BinOp take_update(Instruction& in, Number number) {
  using U = llvm::AtomicRMWInst;
  if (is_float(number)) {
    return std::array{U::FAdd, U::FMin, U::FMax}.at(in.take_required({"add", "min", "max"}));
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

llvm::Type* lane_type(Instruction& in, const Type& type) {
  Builder& builder = in.builder();
  if (!is_float(type.number)) return builder.getIntNTy(type.lane_bits());
  in.require(type.number >= Number::f16);
  const std::array reals = {builder.getHalfTy(), builder.getBFloatTy(), builder.getFloatTy(),
                            builder.getDoubleTy()};
  return reals.at(static_cast<std::size_t>(type.number) - static_cast<std::size_t>(Number::f16));
}

/// `red` is `atom` with no result. Each lane of a vector or a pair is atomic by itself.
void atomic(Instruction& in) {
  if (in.opcode() == "red" && in.take("async")) return store_async(in);
  Builder& builder = in.builder();
  const std::size_t first = in.opcode() == "atom" ? 1 : 0;
  const Transfer transfer(in);
  const Type& type = transfer.type;
  const AtomicOrdering ordering = transfer.ordering.value_or(AtomicOrdering::Monotonic);
  in.take("noftz");
  Value* address = pointer(in, first, transfer.window);
  if (in.take("cas")) {
    auto* swap = builder.CreateAtomicCmpXchg(
        address, in.read(first + 1, type), in.read(first + 2, type), transfer.alignment(), ordering,
        llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(ordering), transfer.scope);
    set_space(*swap, transfer.window.space);
    return in.write(builder.CreateExtractValue(swap, 0));
  }
  const auto kind = take_update(in, type.number);
  llvm::SmallVector<Value*> before;
  for (const Operand& from : in.elements(in.operand(first + 1), transfer.count)) {
    for (unsigned lane = 0; lane < type.lanes; ++lane) {
      Value* value = builder.CreateBitCast(in.extract(in.read(from, type), lane, type.lane_bits()),
                                           lane_type(in, type));
      const std::uint64_t offset = before.size() * type.lane_bits() / 8;
      auto* update = builder.CreateAtomicRMW(
          kind, builder.CreatePtrAdd(address, builder.getInt64(offset)), value,
          llvm::commonAlignment(transfer.alignment(), offset), ordering, transfer.scope);
      set_space(*update, transfer.window.space);
      before.push_back(in.to_bits(update));
    }
  }
  if (first == 1) in.write(in.join(before));
}

void copy_async(Instruction& in) {
  Builder& builder = in.builder();
  in.require(in.take("async"));
  if (in.take("bulk")) return copy_bulk(in);
  if (in.take("mbarrier")) return arrive_after_copies(in);
  if (in.take("commit_group")) {
    call_hook(builder, "__kw_copy_commit");
  } else if (in.take("wait_group")) {
    call_hook(builder, "__kw_copy_wait", {in.read(0, kB32)});
  } else if (in.take("wait_all")) {
    call_hook(builder, "__kw_copy_commit");
    call_hook(builder, "__kw_copy_wait", {builder.getInt32(0)});
  } else {
    in.take_required({"ca", "cg"});
    const Window from = take_window(in);
    const Window to = take_window(in);
    in.require(from.space == Space::global && to.space == Space::shared);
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
              {pointer(in, 0, to), pointer(in, 1, from), bytes, source_bytes});
  }
}

constexpr auto kMemoryRules = std::to_array<Rule>({
    {"mov", move},
    {"ld", load},
    {"ldu", load},
    {"st", store},
    {"atom", atomic},
    {"red", atomic},
    {"cp", copy_async},
});

}  // namespace

std::span<const Rule> memory_rules() { return kMemoryRules; }

}  // namespace kw::emulator::ptx

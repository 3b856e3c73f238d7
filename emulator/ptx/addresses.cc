#include "emulator/ptx/addresses.h"

#include <array>

namespace kw::emulator::ptx {
namespace {

using llvm::Value;

Value* shared_window(Builder& builder) {
  return builder.CreatePtrToInt(call_hook(builder, "__kw_shared_window", {}, builder.getPtrTy()),
                                builder.getInt64Ty());
}

/// A compiler may keep a local or constant address in 32 bits. Its upper half is then that of
/// anything that lies near.
Value* widened(Instruction& in, Value* address, StateSpace space) {
  const auto* extended = llvm::dyn_cast<llvm::ZExtInst>(address);
  if (extended == nullptr || space == StateSpace::global) return address;
  Builder& builder = in.builder();
  Value* near = space == StateSpace::constant
                    ? in.frame().linker().system_variable("constant memory", space, 1).address
                    : builder.CreateIntrinsic(builder.getPtrTy(), llvm::Intrinsic::frameaddress,
                                              {builder.getInt32(0)});
  near = builder.CreatePtrToInt(near, address->getType());
  Value* distance = in.extract(builder.CreateSub(address, near), 0, 32);
  return builder.CreateAdd(near, builder.CreateSExt(distance, address->getType()));
}

Type take_address_type(Instruction& in) {
  return in.take_required({"u32", "u64"}) == 0 ? kB32 : kB64;
}

Value* read_address(Instruction& in, std::size_t index, const Type& type) {
  return in.builder().CreateZExt(in.read(index, type), in.builder().getInt64Ty());
}

void convert_address(Instruction& in) {
  const bool to_space = in.take("to");
  const Window window = take_window(in);
  in.require(in.take("u64"));
  in.write((to_space ? from_generic : to_generic)(in, in.read(1, kB64), window));
}

void map_address(Instruction& in) {
  const Window window = take_window(in);
  Value* address = to_generic(in, read_address(in, 1, take_address_type(in)), window);
  Value* mapped =
      call_hook(in.builder(), "__kw_map_shared", {address, in.read(2, kB32)}, address->getType());
  in.write(from_generic(in, mapped, window));
}

void rank_of_address(Instruction& in) {
  const Window window = take_window(in);
  Value* address = to_generic(in, read_address(in, 1, take_address_type(in)), window);
  in.write(in.builder().CreateLShr(from_generic(in, address, {Space::shared}), kSharedWindowBits));
}

void is_in_space(Instruction& in) {
  Builder& builder = in.builder();
  const Window window = take_window(in);
  in.require(window.named != StateSpace::param);
  Value* found = call_hook(builder, "__kw_memory_at", {in.read(1, kB64)}, builder.getInt32Ty());
  const auto is = [&](Memory memory) {
    return builder.CreateICmpEQ(found, builder.getInt32(static_cast<unsigned>(memory)));
  };
  if (window.space == Space::shared_cluster) {
    in.write(builder.CreateOr(is(Memory::shared), is(Memory::remote_shared)));
  } else if (window.space == Space::generic) {
    in.write(is(window.named == StateSpace::local ? Memory::local : Memory::constant));
  } else {
    in.write(is(window.space == Space::shared ? Memory::shared : Memory::global));
  }
}

void cache_hint(Instruction& in) {
  take_window(in);
  take_cache_hints(in);
  in.take_one_of({"L1", "L2", "tensormap"});
}

void create_policy(Instruction& in) {
  in.take_required({"fractional", "range", "cvt"});
  in.require(in.take("b64"));
  cache_hint(in);
  take_cache_hints(in);
  in.write(in.builder().getInt64(0));
}

constexpr auto kAddressRules = std::to_array<Rule>({
    {"cvta", convert_address},
    {"mapa", map_address},
    {"getctarank", rank_of_address},
    {"isspacep", is_in_space},
    {"prefetch", cache_hint},
    {"prefetchu", cache_hint},
    {"applypriority", cache_hint},
    {"createpolicy", create_policy},
});

}  // namespace

std::span<const Rule> address_rules() { return kAddressRules; }

Window take_window(Instruction& in) {
  if (in.take("global")) return {Space::global};
  if (in.take("shared::cluster")) return {Space::shared_cluster, StateSpace::shared};
  if (in.take_one_of({"shared", "shared::cta"})) return {Space::shared, StateSpace::shared};
  if (in.take_one_of({"param", "param::entry", "param::func"})) return {.named = StateSpace::param};
  if (in.take("local")) return {.named = StateSpace::local};
  return {.named = in.take("const") ? StateSpace::constant : StateSpace::global};
}

void take_cache_hints(Instruction& in) {
  in.take_one_of({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  in.take_one_of({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
                  "L1::no_allocate"});
  in.take_one_of({"L2::evict_normal", "L2::evict_unchanged", "L2::evict_first", "L2::evict_last"});
  in.take_one_of({"L2::64B", "L2::128B", "L2::256B"});
  in.take("L2::cache_hint");
}

Value* address_of(Builder& builder, const Symbol& variable) {
  Value* address = builder.CreatePtrToInt(variable.address, builder.getInt64Ty());
  if (variable.space != StateSpace::shared) return address;
  return builder.CreateSub(address, shared_window(builder));
}

Value* to_generic(Instruction& in, Value* address, Window window) {
  if (window.space < Space::shared) return widened(in, address, window.named);
  Builder& builder = in.builder();
  return builder.CreateAdd(shared_window(builder), builder.CreateAnd(address, 0xffff'ffff));
}

Value* from_generic(Instruction& in, Value* address, Window window) {
  if (window.space < Space::shared) return address;
  return in.builder().CreateSub(address, shared_window(in.builder()));
}

Value* pointer(Instruction& in, std::size_t index, Window window) {
  Builder& builder = in.builder();
  const Operand* inner = &in.operand(index);
  if (inner->kind != Operand::Kind::element) {
    in.require(inner->kind == Operand::Kind::address && inner->parts.size() == 1);
    inner = inner->parts.data();
  }
  const bool indexed = inner->kind == Operand::Kind::element;
  const llvm::ArrayRef<Operand> terms =
      indexed || inner->kind == Operand::Kind::sum ? llvm::ArrayRef(inner->parts) : *inner;
  Value* offset = builder.getInt64(0);
  for (const Operand& term : terms.drop_front())
    offset = builder.CreateAdd(in.read(term, kB64), offset);

  const Symbol* variable = in.symbol(terms[0]);
  if (variable != nullptr && variable->address != nullptr) {
    if (indexed) offset = builder.CreateMul(offset, builder.getInt64(variable->element_bytes));
    return builder.CreatePtrAdd(variable->address, offset);
  }
  in.require(!indexed);
  // A shared address wraps around at 32 bits, with its offset.
  Value* base = in.read(terms[0], kB64);
  Value* address = window.space < Space::shared
                       ? builder.CreateAdd(to_generic(in, base, window), offset)
                       : to_generic(in, builder.CreateAdd(base, offset), window);
  return builder.CreateIntToPtr(address, builder.getPtrTy());
}

}  // namespace kw::emulator::ptx

#include "emulator/ptx/async_rules.h"

#include <array>
#include <bit>

#include "emulator/async_hooks.h"
#include "emulator/ptx/addresses.h"
#include "emulator/ptx/warp_rules.h"
#include "ir/tensor_map.h"

namespace kw::emulator::ptx {
namespace {

using llvm::Value;

/// Takes the semantics and the scope.
bool take_relaxed(Instruction& in) {
  in.take_one_of({"cta", "cluster", "gpu", "sys"});
  return in.take_one_of({"relaxed", "release", "acquire"}) == 0;
}

void arrive(Instruction& in, Window window, std::uint32_t flags) {
  Builder& builder = in.builder();
  if (in.take("noComplete")) flags |= kArrivalMustNotComplete;
  Value* barrier = pointer(in, 1, window);
  Value* count = builder.getInt32(1);
  if (in.take("expect_tx")) {
    call_hook(builder, "__kw_mbarrier_expect", {barrier, in.read(2, kB32)});
  } else if (in.operand_count() > 2) {
    count = in.read(2, kB32);
  }
  in.write(call_hook(builder, "__kw_mbarrier_arrive", {barrier, count, builder.getInt32(flags)},
                     builder.getInt64Ty()));
}

void mbarrier(Instruction& in) {
  Builder& builder = in.builder();
  in.require(in.take("b64"));
  const Window window = take_window(in);
  const std::uint32_t flags = take_relaxed(in) ? kArrivalRelaxed : 0;
  if (in.take("arrive")) return arrive(in, window, flags);
  if (in.take("arrive_drop")) return arrive(in, window, flags | kArrivalDrops);
  if (in.take("pending_count")) {
    return in.write(builder.CreateLShr(in.read(1, kB64), kPendingCountShift));
  }
  if (in.take_one_of({"test_wait", "try_wait"})) {
    // The low bit of a state is its parity too.
    in.take("parity");
    Value* done = call_hook(builder, "__kw_mbarrier_test",
                            {pointer(in, 1, window), in.read(2, kB32)}, builder.getInt32Ty());
    return in.write(builder.CreateIsNotNull(done));
  }
  Value* barrier = pointer(in, 0, window);
  if (in.take("inval")) {
    call_hook(builder, "__kw_mbarrier_invalidate", {barrier});
  } else if (in.take("init")) {
    call_hook(builder, "__kw_mbarrier_init", {barrier, in.read(1, kB32)});
  } else {
    const bool completes = in.take_required({"expect_tx", "complete_tx"}) == 1;
    Value* bytes = in.read(1, kB32);
    call_hook(builder, "__kw_mbarrier_expect",
              {barrier, completes ? builder.CreateNeg(bytes) : bytes});
  }
}

CopyOp take_copy_op(Instruction& in) {
  return static_cast<CopyOp>(
      1 + in.take_required({"add", "min", "max", "inc", "dec", "and", "or", "xor"}));
}

/// The operands of `__kw_bulk_copy`. With a tensor map, that stands for the global side.
struct BulkCall {
  explicit BulkCall(Builder& builder)
      : to(llvm::ConstantPointerNull::get(builder.getPtrTy())),
        from(to),
        barrier(to),
        corner(to),
        bytes(builder.getInt32(0)),
        blocks(bytes) {}

  void emit(Builder& builder, BulkForm form) const {
    call_hook(builder, "__kw_bulk_copy",
              {builder.getInt32(std::bit_cast<std::uint32_t>(form)), to, from, bytes, corner,
               barrier, blocks});
  }

  Value* to;
  Value* from;
  Value* barrier;
  Value* corner;
  Value* bytes;
  Value* blocks;
};

/// Takes `[map, {x, y}]` apart. Returns the map, and leaves the coordinates in the scratch memory.
Value* tensor_operand(Instruction& in, std::size_t index, unsigned axes) {
  Builder& builder = in.builder();
  const Operand& operand = in.operand(index);
  in.require(operand.kind == Operand::Kind::address && operand.parts.size() == 2);
  for (const auto& [axis, coordinate] : llvm::enumerate(in.elements(operand.parts[1], axes))) {
    builder.CreateStore(in.read(coordinate, kB32), in.frame().scratch_word(axis));
  }
  return builder.CreateIntToPtr(in.read(operand.parts[0], kB64), builder.getPtrTy());
}

/// The first state space is the destination's, and `take_window` has an order of its own.
std::pair<Window, Window> take_direction(Instruction& in, BulkForm& form) {
  form.to_global = in.take("bulk_group");
  in.require(form.to_global || in.take("mbarrier::complete_tx::bytes"));
  const Window first = take_window(in);
  const Window second = take_window(in);
  form.from_global = !form.to_global && first.space == Space::global;
  in.require(first.space != Space::generic && second.space >= Space::shared &&
             (!form.to_global || first.space == Space::global));
  return form.from_global ? std::pair(second, first) : std::pair(first, second);
}

void replace_field(Instruction& in) {
  constexpr std::array kOffsets = {offsetof(TensorMap, address), offsetof(TensorMap, last_axis),
                                   offsetof(TensorMap, element), offsetof(TensorMap, interleave),
                                   offsetof(TensorMap, swizzle), offsetof(TensorMap, fills_nan),
                                   offsetof(TensorMap, strides), offsetof(TensorMap, box),
                                   offsetof(TensorMap, extents), offsetof(TensorMap, steps)};
  Builder& builder = in.builder();
  in.require(in.take("tile") && in.take("b1024"));
  std::size_t offset = kOffsets.at(
      in.take_required({"global_address", "rank", "elemtype", "interleave_layout", "swizzle_mode",
                        "fill_mode", "global_stride", "box_dim", "global_dim", "element_stride"}));
  const bool is_stride = offset == offsetof(TensorMap, strides);
  const bool is_wide = is_stride || offset == offsetof(TensorMap, address);
  const Type type = is_wide ? kB64 : kB32;
  in.require(in.take(type.name));
  if (offset >= offsetof(TensorMap, strides) && offset < offsetof(TensorMap, last_axis)) {
    const Operand& axis = in.operand(1);
    in.require(axis.kind == Operand::Kind::integer &&
               axis.bits < TensorMap::kMostAxes - (is_stride ? 1 : 0));
    offset += axis.bits * type.bits / 8;
  }
  const Window window = take_window(in);
  Value* field = builder.CreatePtrAdd(pointer(in, 0, window), builder.getInt64(offset));
  set_space(*builder.CreateAlignedStore(in.read(in.operand_count() - 1, type), field,
                                        llvm::Align(type.bits / 8)),
            window.space);
}

void fence_proxies(Builder& builder, Proxies proxies, Value* map = nullptr) {
  call_hook(builder, "__kw_proxy_fence",
            {builder.getInt32(proxies),
             map != nullptr ? map : llvm::ConstantPointerNull::get(builder.getPtrTy())});
}

/// Each lane copies one word.
void publish_map(Instruction& in) {
  Builder& builder = in.builder();
  take_relaxed(in);
  in.require(in.take("tensormap::generic") && in.take("sync") && in.take("aligned"));
  const auto own_word = [&](std::size_t operand) {
    return builder.CreateGEP(builder.getInt32Ty(), pointer(in, operand, take_window(in)),
                             in.special(Register::lane));
  };
  // `.sync` waits for the warp, and Triton counts on that to order one lane's `tensormap.replace`.
  sync_warp(builder);
  Value* to = own_word(0);
  builder.CreateStore(builder.CreateLoad(builder.getInt32Ty(), own_word(1)), to);
  fence_proxies(builder, kTensorMapRelease);
  sync_warp(builder);
}

void tensor_map(Instruction& in) {
  in.take_required({"replace", "cp_fenceproxy"}) == 0 ? replace_field(in) : publish_map(in);
}

constexpr auto kAsyncRules = std::to_array<Rule>({
    {"mbarrier", mbarrier},
    {"tensormap", tensor_map},
});

}  // namespace

std::span<const Rule> async_rules() { return kAsyncRules; }

void copy_bulk(Instruction& in) {
  Builder& builder = in.builder();
  if (in.take("commit_group")) {
    call_hook(builder, "__kw_bulk_commit");
    return;
  }
  if (in.take("wait_group")) {
    call_hook(builder, "__kw_bulk_wait",
              {in.read(0, kB32), builder.getInt32(in.take("read") ? 1 : 0)});
    return;
  }
  BulkForm form;
  take_cache_hints(in);
  if (in.take("tensor")) {
    form.axes = 1 + in.take_required({"1d", "2d", "3d", "4d", "5d"});
    form.im2col = in.take_one_of({"tile", "im2col", "im2col_no_offs"}).value_or(0) != 0;
    in.require(!form.im2col || form.axes >= 3);
  }
  if (in.take("prefetch")) return in.require(in.take("L2") && in.take("global"));
  if (in.take("reduce")) {
    form.op = take_copy_op(in);
    in.take("noftz");
    if (form.axes == 0) form.type = in.take_type().number;
  }
  const auto [to, from] = take_direction(in, form);
  const auto side = [&](std::size_t index, Window window) {
    const bool is_map = form.axes != 0 && window.space == Space::global;
    return is_map ? tensor_operand(in, index, form.axes) : pointer(in, index, window);
  };
  BulkCall copy(builder);
  copy.to = side(0, to);
  copy.from = side(1, from);
  std::size_t next = 2;
  if (form.axes == 0) {
    copy.bytes = in.read(next++, kB32);
  } else {
    in.require(form.to_global || form.from_global);
    copy.corner = in.frame().scratch_word(0);
  }
  if (!form.to_global) copy.barrier = pointer(in, next++, to);
  if (form.im2col) {
    const std::vector<Operand> offsets =
        form.to_global ? std::vector<Operand>() : in.elements(in.operand(next++), form.axes - 2);
    for (unsigned axis = 0; axis + 2 < form.axes; ++axis) {
      builder.CreateStore(offsets.empty() ? builder.getInt32(0)
                                          : builder.CreateAnd(in.read(offsets[axis], kB32), 0xffff),
                          in.frame().scratch_word(form.axes + axis));
    }
  }
  form.multicasts = in.take("multicast::cluster");
  if (form.multicasts) copy.blocks = builder.CreateAnd(in.read(next, kB32), 0xffff);
  copy.emit(builder, form);
}

void arrive_after_copies(Instruction& in) {
  in.require(in.take("arrive") && in.take("b64"));
  call_hook(in.builder(), "__kw_mbarrier_after_copies",
            {pointer(in, 0, take_window(in)), in.builder().getInt32(in.take("noinc") ? 0 : 1)});
}

void store_async(Instruction& in) {
  Builder& builder = in.builder();
  take_relaxed(in);
  in.take("weak");
  in.require(in.take("mbarrier::complete_tx::bytes"));
  const Window window = take_window(in);
  const unsigned count = in.take_vector();
  const Type type = in.take_type();
  in.require(type.bits >= 32 && count * type.bits <= 128);
  for (const auto& [index, part] : llvm::enumerate(in.elements(in.operand(1), count))) {
    builder.CreateStore(in.read(part, type), in.frame().scratch_word(index * type.bits / 32));
  }
  BulkCall copy(builder);
  copy.to = pointer(in, 0, window);
  copy.from = in.frame().scratch_word(0);
  copy.bytes = builder.getInt32(count * type.bits / 8);
  copy.barrier = pointer(in, 2, window);
  copy.emit(builder, {.op = in.opcode() == "red" ? take_copy_op(in) : CopyOp::copy,
                      .type = type.number,
                      .from_registers = true});
}

void proxy_fence(Instruction& in) {
  Builder& builder = in.builder();
  // No two addresses name the same memory here.
  if (in.take("alias")) return;
  if (in.take("tensormap::generic")) {
    const bool acquires = in.take("acquire");
    take_relaxed(in);
    return acquires ? fence_proxies(builder, kTensorMapAcquire, pointer(in, 0, {}))
                    : fence_proxies(builder, kTensorMapRelease);
  }
  if (in.take("async::generic")) {
    take_relaxed(in);
    in.take_required({"sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
    return fence_proxies(builder, kAsyncShared);
  }
  in.require(in.take("async"));
  const Space space = take_window(in).space;
  fence_proxies(builder, (space != Space::global ? kAsyncShared : 0) |
                             (space < Space::shared ? kAsyncGlobal : 0));
}

}  // namespace kw::emulator::ptx

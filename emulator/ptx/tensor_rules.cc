#include <array>
#include <bit>

#include "emulator/ptx/addresses.h"
#include "emulator/ptx/warp_rules.h"
#include "emulator/tensor/form.h"

// `mma`, `wmma` and `wgmma`. Each lane puts its registers into its scratch memory, a hook
// multiplies for the whole warp, and each lane takes its part of the result from there.
namespace kw::emulator::ptx {
namespace {

using llvm::Value;

/// In the order of Element.
constexpr auto kElementNames = std::to_array<std::string_view>(
    {"u4", "s4", "u8", "s8", "s32", "e4m3", "e5m2", "f16", "bf16", "tf32", "f32", "f64"});

/// In the order in which they are written.
std::vector<Element> take_elements(Instruction& in) {
  std::vector<Element> elements;
  in.take_each([&](std::string_view modifier) {
    const auto* found = std::ranges::find(kElementNames, modifier);
    if (found == kElementNames.end()) return false;
    elements.push_back(static_cast<Element>(found - kElementNames.begin()));
    return true;
  });
  return elements;
}

/// Takes a shape such as `m16n8k16`, and what all these instructions have.
MmaForm take_shape(Instruction& in) {
  MmaForm form;
  in.take_each([&](llvm::StringRef text) {
    return text.consume_front("m") && !text.consumeInteger(10, form.m) && text.consume_front("n") &&
           !text.consumeInteger(10, form.n) && text.consume_front("k") &&
           !text.getAsInteger(10, form.k);
  });
  in.require(in.take("sync") && form.k != 0);
  in.take("aligned");
  form.is_sparse = in.take_one_of({"sp", "sp::ordered_metadata"}).has_value();
  return form;
}

bool is_accumulator_for(Element sum, Element factor) {
  if (factor < Element::s32) return sum == Element::s32;
  if (factor == Element::s32 || factor == Element::f32) return false;
  if (factor == Element::f64) return sum == Element::f64;
  return sum == Element::f32 || (sum == Element::f16 && factor <= Element::f16);
}

/// Takes what may follow the types, and refuses types and depths that make no product.
void complete_form(Instruction& in, MmaForm& form) {
  if (form.d == Element::s32) form.saturates = in.take("satfinite");
  if (form.d == Element::f64) in.take("rn");
  const unsigned tile = (form.is_sparse ? 8 : 4) * form.operand_run();
  in.require(!form.is_sparse || (form.m == 16 && form.d != Element::f64));
  in.require(is_accumulator_for(form.c, form.a) && is_accumulator_for(form.d, form.a) &&
             is_accumulator_for(form.d, form.b) && bits_of(form.a) == bits_of(form.b) &&
             (form.k == tile || form.k == 2 * tile || (form.d == Element::f64 && form.k == 16)));
}

Type register_type(const Fragment& fragment) {
  return bits_of(fragment.element) == 64 ? kB64 : kB32;
}

/// `wmma` repeats a fragment of f16 factors until it fills eight registers.
std::vector<Operand> fragment_registers(Instruction& in, std::size_t index,
                                        const Fragment& fragment, bool repeats = false) {
  const unsigned count = fragment.words() * 32 / register_type(fragment).bits;
  return in.elements(in.operand(index), repeats ? 8 : count);
}

void hand_over(Instruction& in, std::size_t index, const Fragment& fragment, unsigned offset,
               bool repeats = false) {
  const Type type = register_type(fragment);
  const std::vector<Operand> parts = fragment_registers(in, index, fragment, repeats);
  for (unsigned word = 0; word < fragment.words(); word += type.bits / 32) {
    in.builder().CreateAlignedStore(in.read(parts[word * 32 / type.bits], type),
                                    in.frame().scratch_word(offset + word), llvm::Align(4));
  }
}

/// The operand after it is the selector.
void hand_over_metadata(Instruction& in, std::size_t index, MmaForm& form) {
  const Operand& selector = in.operand(index + 1);
  in.require(selector.kind == Operand::Kind::integer && selector.bits < 4 / form.metadata_lanes());
  form.selector = selector.bits;
  in.builder().CreateStore(in.read(index, kB32), in.frame().scratch_word(form.metadata_offset()));
}

Value* form_bits(Builder& builder, MmaForm form) {
  return builder.getInt64(std::bit_cast<std::uint64_t>(form));
}

/// Once each lane has offered its operands.
void meet_and_multiply(Builder& builder) {
  warp_operation(builder, WarpOp::ballot, builder.getInt32(-1), builder.getTrue());
  call_hook(builder, "__kw_multiply");
}

void multiply_in_warp(Instruction& in, MmaForm form, bool repeats) {
  Builder& builder = in.builder();
  complete_form(in, form);
  hand_over(in, 1, form.fragment_a(), form.a_offset(), repeats);
  hand_over(in, 2, form.fragment_b(), form.b_offset(), repeats);
  hand_over(in, 3, form.accumulator(form.c), 0);
  if (form.is_sparse) hand_over_metadata(in, 4, form);
  call_hook(builder, "__kw_mma", {form_bits(builder, form), in.frame().scratch_word(0)});
  meet_and_multiply(builder);
  const Fragment result = form.accumulator(form.d);
  const unsigned bits = register_type(result).bits;
  for (const auto& [index, part] : llvm::enumerate(fragment_registers(in, 0, result))) {
    in.write(part, builder.CreateLoad(builder.getIntNTy(bits),
                                      in.frame().scratch_word(index * bits / 32)));
  }
}

void set_elements(MmaForm& form, Element d, Element a, Element b, Element c) {
  form.d = d;
  form.a = a;
  form.b = b;
  form.c = c;
}

void mma(Instruction& in) {
  MmaForm form = take_shape(in);
  const std::vector<Element> types = take_elements(in);
  in.require(types.size() == 4 && in.take("row") && in.take("col") && form.n == 8 &&
             (form.m == 8 || form.m == 16));
  set_elements(form, types[0], types[1], types[2], types[3]);
  multiply_in_warp(in, form, /*repeats=*/false);
}

/// `wmma.load` and `wmma.store`: each lane moves its own elements.
void move_fragment(Instruction& in, MmaForm form, Element element, bool stores) {
  enum Matrix : std::uint8_t { a, b, c, d };
  Builder& builder = in.builder();
  const auto matrix = static_cast<Matrix>(in.take_required({"a", "b", "c", "d"}));
  in.require(stores == (matrix == d) && bits_of(element) >= (matrix < c ? 8 : 16));
  form.a = form.b = element;
  const Fragment fragment = matrix == a   ? form.fragment_a()
                            : matrix == b ? form.fragment_b()
                                          : form.accumulator(element);
  in.require(fragment.depth % (4 * fragment.run) == 0);
  const bool lines_are_rows = matrix == a || (matrix != b && !form.is_flipped());
  const bool along_depth = (in.take_required({"row", "col"}) == 0) == lines_are_rows;
  const unsigned bits = bits_of(element);
  const unsigned leading = along_depth ? fragment.depth : fragment.lines;
  const Window window = take_window(in);
  Value* start = pointer(in, stores ? 0 : 1, window);
  Value* pitch = builder.CreateMul(
      builder.CreateSExt(in.operand_count() > 2 ? in.read(2, kB32) : builder.getInt32(leading),
                         builder.getInt64Ty()),
      builder.getInt64(bits / 8));
  if (leading * bits >= 128) {
    for (Value* row : {start, builder.CreatePtrAdd(start, pitch)}) {
      require_aligned_row(in, builder.CreatePtrToInt(row, builder.getInt64Ty()));
    }
  }

  Value* line_bytes = along_depth ? pitch : builder.getInt64(bits / 8);
  Value* depth_bytes = along_depth ? builder.getInt64(bits / 8) : pitch;
  const auto advance = [&](Value* from, Value* line, Value* depth) {
    return builder.CreatePtrAdd(from, builder.CreateAdd(builder.CreateMul(line, line_bytes),
                                                        builder.CreateMul(depth, depth_bytes)));
  };
  Value* lane = builder.CreateZExt(in.special(Register::lane), builder.getInt64Ty());
  Value* origin =
      advance(start, builder.CreateLShr(lane, 2),
              builder.CreateMul(builder.CreateAnd(lane, 3), builder.getInt64(fragment.run)));

  const Type type = register_type(fragment);
  const std::vector<Operand> parts =
      fragment_registers(in, stores ? 1 : 0, fragment, matrix < c && element == Element::f16);
  const unsigned piece_bits = along_depth ? type.bits : bits;
  const unsigned count = fragment.words() * 32 / type.bits;
  for (unsigned index = 0; index < count; ++index) {
    llvm::SmallVector<Value*> loaded;
    for (unsigned piece = 0; piece < type.bits / piece_bits; ++piece) {
      const auto [line, depth] = fragment.position(index * type.bits / bits + piece);
      Value* place = advance(origin, builder.getInt64(line), builder.getInt64(depth));
      const llvm::Align alignment(piece_bits / 8);
      llvm::Instruction* access = nullptr;
      if (stores) {
        Value* value = in.extract(in.read(parts[index], type), piece, piece_bits);
        access = builder.CreateAlignedStore(value, place, alignment);
      } else {
        access = builder.CreateAlignedLoad(builder.getIntNTy(piece_bits), place, alignment);
        loaded.push_back(access);
      }
      set_space(*access, window.space);
    }
    for (unsigned copy = index; !stores && copy < parts.size(); copy += count) {
      in.write(parts[copy], in.join(loaded));
    }
  }
}

void wmma(Instruction& in) {
  MmaForm form = take_shape(in);
  const std::vector<Element> types = take_elements(in);
  in.require(form.m % 8 == 0 && form.n % 8 == 0 && form.k <= 16 && !form.is_sparse &&
             (form.m * form.n == 256 || form.m * form.n == 64));
  if (const auto direction = in.take_one_of({"load", "store"})) {
    in.require(types.size() == 1);
    // The warp accesses the matrix as one, so it does not matter which lane has which element.
    sync_warp(in.builder());
    move_fragment(in, form, types[0], direction == 1);
    return sync_warp(in.builder());
  }
  in.require(in.take("mma") && (types.size() == 2 || types.size() == 4));
  // The loads have put the elements in their places.
  in.take_required({"row", "col"});
  in.take_required({"row", "col"});
  if (types.size() == 2) {
    set_elements(form, types[0], Element::f16, Element::f16, types[1]);
  } else {
    set_elements(form, types[0], types[1], types[2], types[3]);
  }
  multiply_in_warp(in, form, /*repeats=*/form.a == Element::f16);
}

/// The immediates that follow `scale-d`, from `next` on.
void read_wgmma_options(Instruction& in, MmaForm& form, std::size_t next) {
  const auto is_next = [&](std::int64_t value, std::int64_t otherwise) {
    const Operand& operand = in.operand(next++);
    const auto given = static_cast<std::int64_t>(operand.bits);
    in.require(operand.kind == Operand::Kind::integer && (given == value || given == otherwise));
    return given == value;
  };
  if (form.d != Element::s32) {
    form.negates = is_next(-1, 1);
    form.negates = form.negates != is_next(-1, 1);
  }
  if (bits_of(form.a) == 16) {
    form.a_transposed = form.a_is_shared && is_next(1, 0);
    form.b_transposed = is_next(1, 0);
  }
  in.require_operands(next);
}

void multiply_in_warpgroup(Instruction& in) {
  Builder& builder = in.builder();
  Frame& frame = in.frame();
  MmaForm form = take_shape(in);
  const std::vector<Element> types = take_elements(in);
  in.require(types.size() == 3 && form.m == 64 && form.n % 8 == 0 && form.n != 0 && form.n <= 256);
  set_elements(form, types[0], types[1], types[2], types[0]);
  form.m = 16;
  form.is_wgmma = true;
  form.a_is_shared = in.operand(1).kind != Operand::Kind::vector;
  complete_form(in, form);
  in.require(form.stored_depth() * bits_of(form.a) == 256 && bits_of(form.a) >= 8 &&
             form.d != Element::f64);
  const std::size_t scale_d = form.is_sparse ? 5 : 3;
  read_wgmma_options(in, form, scale_d + 1);
  if (form.is_sparse) hand_over_metadata(in, 3, form);

  // A chain of these may pass an accumulator along, so its registers are used with no check.
  const std::vector<Operand> sums = fragment_registers(in, 0, form.accumulator(form.d));
  std::vector<Operand> owned = sums;
  // One that starts a sum leaves them unread, and they are mostly unset then.
  Value* accumulates = in.read(scale_d, kPredicate);
  llvm::BasicBlock* takes_sums = frame.add_block();
  llvm::BasicBlock* has_sums = frame.add_block();
  builder.CreateCondBr(accumulates, takes_sums, has_sums);
  frame.continue_in(*takes_sums);
  for (const auto& [index, part] : llvm::enumerate(sums)) {
    Registers::Cell* cell = in.plain_register(part);
    in.require(cell != nullptr && cell->type->isIntegerTy(32));
    builder.CreateStore(frame.registers().read(*cell), frame.scratch_word(index));
  }
  frame.continue_in(*has_sums);
  if (!form.a_is_shared) {
    hand_over(in, 1, form.fragment_a(), form.a_offset());
    llvm::append_range(owned, in.operand(1).parts);
  }
  std::vector<Registers::Cell*> tags;
  Value* least_tag = builder.getInt32(0);
  for (const Operand& part : owned) {
    Registers::Cell* cell = in.plain_register(part);
    Registers::Cell* tag = cell == nullptr ? nullptr : frame.ownership().tag(part.name, *cell);
    if (tag == nullptr) continue;
    tags.push_back(tag);
    least_tag = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, least_tag,
                                              frame.registers().read(*tag));
  }
  Value* group =
      call_hook(builder, "__kw_wgmma",
                {form_bits(builder, form), frame.scratch_word(0),
                 form.a_is_shared ? in.read(1, kB64) : builder.getInt64(0), in.read(2, kB64),
                 builder.CreateZExt(accumulates, builder.getInt32Ty()), least_tag},
                builder.getInt32Ty());
  meet_and_multiply(builder);
  for (const auto& [index, part] : llvm::enumerate(sums)) {
    frame.registers().write(*in.plain_register(part),
                            builder.CreateLoad(builder.getInt32Ty(), frame.scratch_word(index)));
  }
  for (Registers::Cell* tag : tags) frame.registers().write(*tag, group);
}

void wgmma(Instruction& in) {
  if (in.take("mma_async")) return multiply_in_warpgroup(in);
  in.require(in.take("sync") && in.take("aligned"));
  if (in.take("wait_group")) {
    call_hook(in.builder(), "__kw_wgmma_wait", {in.read(0, kB32)});
  } else {
    const bool commits = in.take_required({"fence", "commit_group"}) == 1;
    call_hook(in.builder(), commits ? "__kw_wgmma_commit" : "__kw_wgmma_fence");
  }
}

constexpr auto kTensorRules = std::to_array<Rule>({
    {"mma", mma},
    {"wmma", wmma},
    {"wgmma", wgmma},
});

}  // namespace

std::span<const Rule> tensor_rules() { return kTensorRules; }

}  // namespace kw::emulator::ptx

#include "tests/emulator/hopper_forms.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <random>
#include <span>
#include <sstream>

namespace kw::test {
namespace {

/// A block's input is this many bytes of factors, and then as many of sums.
constexpr std::size_t kPartBytes = 32768;

struct ElementType {
  std::string_view name;
  unsigned bits;
  /// Zero for an integer.
  unsigned exponent_bits = 0;
};

constexpr auto kElementTypes = std::to_array<ElementType>({{"u4", 4},
                                                           {"s4", 4},
                                                           {"u8", 8},
                                                           {"s8", 8},
                                                           {"u32", 32},
                                                           {"s32", 32},
                                                           {"b32", 32},
                                                           {"b64", 64},
                                                           {"u64", 64},
                                                           {"s64", 64},
                                                           {"e4m3", 8, 4},
                                                           {"e5m2", 8, 5},
                                                           {"f16", 16, 5},
                                                           {"bf16", 16, 8},
                                                           {"tf32", 32, 8},
                                                           {"f32", 32, 8},
                                                           {"f64", 64, 11}});

struct Form {
  explicit Form(const std::string& text) {
    std::istringstream line(text);
    line >> name;
    for (int number = 0; line >> number;) numbers.push_back(number);
    std::istringstream parts(name);
    for (std::string word; std::getline(parts, word, '.');) {
      words.push_back(word);
      const auto* type = std::ranges::find(kElementTypes, word, &ElementType::name);
      if (type != kElementTypes.end()) types.push_back(*type);
    }
    std::istringstream shape(words.at(1));
    char letter = 0;
    shape >> letter >> m >> letter >> n >> letter >> k;
  }

  bool has(std::string_view word) const { return std::ranges::count(words, word) != 0; }
  /// Of A, which is stored without its zeros if it is sparse.
  unsigned depth() const { return has("sp") ? k / 2 : k; }
  /// What follows the name of a product's instruction.
  std::string modifiers(const std::string& sparse) const {
    std::string text = (has("sp") ? "." + sparse : "") + ".sync.aligned";
    for (const std::string& word : std::span(words).subspan(1))
      text += word == "sp" ? "" : "." + word;
    return text;
  }
  const ElementType& factor() const { return types.at(types.size() == 1 ? 0 : 1); }
  const ElementType& sum() const { return types.at(types.size() == 4 ? 3 : 0); }

  std::string name;
  std::vector<std::string> words;
  std::vector<ElementType> types;
  std::vector<int> numbers;
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

std::uint64_t random_element(const ElementType& type, std::size_t kind, std::mt19937_64& random) {
  const std::uint64_t bits = random();
  if (type.exponent_bits == 0) return kind == 3 ? (bits | 0x7fff'0000) & 0x7fff'ff77 : bits;
  const unsigned fraction_bits = type.bits - 1 - type.exponent_bits;
  const std::uint64_t bias = (1U << (type.exponent_bits - 1)) - 1;
  const std::uint64_t draw = random();
  const std::array<std::uint64_t, kOperandKinds> exponents = {
      bias + 1, bias - 3 + draw % 6, bias / 2 + draw % bias,
      draw % 2 != 0 ? 0 : bias / 2 - draw % 4,
      draw % 64 == 0 ? 2 * bias + 1 : bias + draw % (bias / 2)};
  std::uint64_t fraction = bits & ((std::uint64_t{1} << fraction_bits) - 1);
  if (kind == 0) fraction &= std::uint64_t{1} << (fraction_bits - 1);
  // Which NaN an operation in f64 passes on is not emulated.
  if (kind == 4 && type.bits == 64) return bits >> 2;
  if (kind >= 3 && draw / 64 % 3 != 0) fraction = 0;
  return (bits >> 63 << type.exponent_bits | exponents.at(kind)) << fraction_bits | fraction;
}

std::vector<std::uint8_t> random_operands(const Form& form, bool magnitudes) {
  std::mt19937_64 random;  // NOLINT(cert-msc32-c, cert-msc51-cpp): the record is of these.
  std::vector<std::uint8_t> bytes(kOperandKinds * 2 * kPartBytes);
  for (std::size_t at = 0; at < bytes.size();) {
    const ElementType& type = at / kPartBytes % 2 == 0 ? form.factor() : form.sum();
    std::uint64_t element = random_element(type, at / (2 * kPartBytes), random);
    if (magnitudes && type.exponent_bits != 0) element &= ~(std::uint64_t{1} << (type.bits - 1));
    const std::size_t width = std::max(type.bits / 8, 1U);
    std::memcpy(&bytes[at], &element, width);
    at += width;
  }
  return bytes;
}

/// The registers `a0`, `a1`... of a fragment.
struct Registers {
  Registers(char stem, unsigned elements, const ElementType& type)
      : stem(stem), bits(type.bits == 64 ? 64 : 32), count(elements * type.bits / bits) {}

  std::string declare() const { return fmt::format(".reg .b{} {}<{}>;\n", bits, stem, count); }
  std::string list() const {
    std::string text;
    for (unsigned i = 0; i < count; ++i) text += fmt::format("{}{}{}", i == 0 ? "{" : ",", stem, i);
    return text + "}";
  }
  /// With each register in a row of 128 threads, from `offset` on.
  std::string move(bool stores, std::size_t offset) const {
    std::string text =
        fmt::format("mad.wide.u32 own, t, {}, {};\n", bits / 8, stores ? "out" : "in");
    for (unsigned i = 0; i < count; ++i) {
      const std::string place = fmt::format("[own + {}]", offset + 16 * bits * i);
      text += stores ? fmt::format("st.global.b{} {}, {}{};\n", bits, place, stem, i)
                     : fmt::format("ld.global.b{} {}{}, {};\n", bits, stem, i, place);
    }
    return text;
  }

  char stem;
  unsigned bits;
  unsigned count;
};

/// Sets `e` to a choice among the valid pairs of places, which differs from lane to lane.
std::string random_metadata(const Form& form) {
  return fmt::format(
      ".reg .b32 e, hash; mov.b32 e, 0; mad.lo.u32 hash, t, 0x9e3779b1, 12345; mov.u32 r1, 8;\n"
      "choose: mad.lo.u32 hash, hash, 1664525, 1013904223; shr.u32 r0, hash, 29; shl.b32 r0, r0, "
      "2;\n"
      "shr.u32 r0, {}, r0; and.b32 r0, r0, 15; mad.lo.u32 e, e, 16, r0;\n"
      "sub.u32 r1, r1, 1; setp.ne.u32 p, r1, 0; @p bra choose;\n",
      form.factor().bits == 32 ? "0x4e4e4e4e" : "0x489cde4e");
}

std::string mma_body(const Form& form) {
  const Registers a('a', form.m * form.depth() / 32, form.factor());
  const Registers b('b', form.n * form.k / 32, form.factor());
  const Registers c('c', form.m * form.n / 32, form.sum());
  const Registers d('d', form.m * form.n / 32, form.types[0]);
  const bool is_sparse = form.has("sp");
  return a.declare() + b.declare() + c.declare() + d.declare() + a.move(false, 0) +
         b.move(false, kPartBytes / 2) + c.move(false, kPartBytes) +
         (is_sparse ? random_metadata(form) : "") +
         fmt::format("mma{} {}, {}, {}, {}{};\n", form.modifiers("sp::ordered_metadata"), d.list(),
                     a.list(), b.list(), c.list(),
                     is_sparse ? fmt::format(", e, {}", form.numbers.at(0)) : "") +
         d.move(true, 0);
}

std::string wmma_body(const Form& form) {
  const bool is_half = form.factor().name == "f16";
  const Registers a('a', is_half ? 16 : form.m * form.k / 32, form.factor());
  const Registers b('b', is_half ? 16 : form.n * form.k / 32, form.factor());
  const Registers c('c', form.m * form.n / 32, form.sum());
  const Registers d('d', form.m * form.n / 32, form.types[0]);
  const auto& words = form.words;
  std::string text = d.declare();
  for (std::size_t index = 0; const Registers& part : {a, b, c}) {
    text += part.declare() +
            fmt::format("wmma.load.{}.sync.aligned.{}.{}.global.{} {}, [in + {}], 64;\n", part.stem,
                        words[2 + index], words[1], (index < 2 ? form.factor() : form.sum()).name,
                        part.list(), index * kPartBytes / 2) +
            part.move(true, 4096 * index);
    ++index;
  }
  const std::string types = is_half ? words[5] + "." + words[8]
                                    : words[5] + "." + words[6] + "." + words[7] + "." + words[8];
  return text + fmt::format(
                    "wmma.mma.sync.aligned.{0}.{1}.{2}.{3} {4}, {5}, {6}, {7};\n"
                    "wmma.store.d.sync.aligned.{8}.{2}.global.{9} [out + 16384], {4}, 32;\n",
                    words[2], words[3], words[1], types, d.list(), a.list(), b.list(), c.list(),
                    words[4], words[5]);
}

/// Between the shared `tile` and the same bytes of global memory.
std::string copy_tile(bool to_shared, std::string_view global, std::size_t offset) {
  const std::string far = fmt::format("[own + {}]", offset);
  return fmt::format(
      "{{ .reg .b64 v; bar.sync 0; mul.lo.u32 r0, t, 8; again: add.u32 r1, tile, r0;\n"
      "mad.wide.u32 own, r0, 1, {}; ld.{}.b64 v, {}; st.{}.b64 {}, v;\n"
      "add.u32 r0, r0, 1024; setp.lt.u32 p, r0, {}; @p bra again; fence.proxy.async; bar.sync 0; "
      "}}\n",
      global, to_shared ? "global" : "shared", to_shared ? far : "[r1]",
      to_shared ? "shared" : "global", to_shared ? "[r1]" : far, kPartBytes);
}

std::string wgmma_body(const Form& form) {
  const Registers a('a', form.depth() / 2, form.factor());
  const Registers d('d', form.n / 2, form.sum());
  const std::vector<int>& numbers = form.numbers;
  // Any bytes of the tile are valid operands, so the two strides need only differ.
  const std::uint64_t fields = std::uint64_t(numbers.at(1)) << 62 |
                               std::uint64_t(numbers.at(3)) << 49 | std::uint64_t{64} << 32 |
                               128 << 16;
  std::string immediates = form.has("sp") ? ", e" : "";
  for (std::size_t i = 4; i < numbers.size(); ++i) immediates += fmt::format(", {}", numbers[i]);
  return a.declare() + d.declare() + copy_tile(true, "in", 0) + a.move(false, 0) +
         d.move(false, kPartBytes) + (form.has("sp") ? random_metadata(form) : "") +
         fmt::format(
             ".reg .b64 x, y; add.u32 r0, tile, {}; bfe.u32 r0, r0, 4, 14; cvt.u64.u32 x, r0;\n"
             "or.b64 x, x, {:#x}; add.u64 y, x, 768; wgmma.fence.sync.aligned;\n"
             "wgmma.mma_async{} {}, {}, y{};\n"
             "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\n",
             numbers[2], fields, form.modifiers("sp"), d.list(), numbers[0] != 0 ? a.list() : "x",
             immediates) +
         d.move(true, 0);
}

constexpr std::string_view kMeet = "barrier.cluster.arrive; barrier.cluster.wait;\n";

/// `work` must bring the barrier `full` that many bytes, after which the tile is the result.
std::string await_tile(std::size_t bytes, const std::string& work) {
  return fmt::format(
             "@first mbarrier.init.shared.b64 [full], 1; fence.mbarrier_init.release.cluster;\n"
             "@first mbarrier.arrive.expect_tx.shared.b64 _, [full], {0};\n{1}{2}"
             "wait: mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [full], 0; @!p bra "
             "wait;\n{1}",
             bytes, kMeet, work) +
         copy_tile(false, "out", 0);
}

/// The tile starts as the sums, and so does the output of a store or a reduction.
std::string tensor_copy_body(const Form& form) {
  const std::vector<int>& numbers = form.numbers;
  const std::size_t axes = numbers.size() / 4 - 1;
  const bool multicasts = form.words[0] == "multicast";
  const bool loads = form.words[0] == "load" || multicasts;
  std::string text =
      "mad.lo.u32 r1, t, 4, tile; setp.lt.u32 p, t, 32; @p st.shared.b32 [r1], 0; bar.sync 0;\n";
  const auto replace = [&](std::string_view field, int bits, const std::string& operands) {
    text += fmt::format("@first tensormap.replace.tile.{}.shared::cta.b1024.b{} [tile], {};\n",
                        field, bits, operands);
  };
  replace("global_address", 64, loads ? "in" : "out");
  replace("rank", 32, std::to_string(axes - 1));
  replace("elemtype", 32, std::to_string(numbers[0]));
  replace("swizzle_mode", 32, std::to_string(numbers[1]));
  replace("fill_mode", 32, std::to_string(numbers[2]));
  std::size_t stride = form.factor().bits / 8;
  std::size_t bytes = stride;
  std::string corner;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const int* own = &numbers[4 + 4 * axis];
    replace("global_dim", 32, fmt::format("{}, {}", axis, own[0]));
    replace("box_dim", 32, fmt::format("{}, {}", axis, own[1]));
    replace("element_stride", 32, fmt::format("{}, {}", axis, own[2]));
    if (axis != 0) replace("global_stride", 64, fmt::format("{}, {}", axis - 1, stride));
    stride = (stride * own[0] + 31) / 16 * 16;
    bytes *= (own[1] + own[2] - 1) / own[2];
    corner += fmt::format("{}{}", axis == 0 ? "" : ", ", own[3]);
  }
  text +=
      "bar.sync 0; @p tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu"
      ".sync.aligned [map], [tile], 128; @p fence.proxy.tensormap::generic.acquire.gpu [map], "
      "128;\n" +
      copy_tile(true, "in", kPartBytes);
  const std::string box = fmt::format("[map, {{{}}}]", corner);
  if (loads) {
    return text +
           await_tile(multicasts ? 2 * bytes : bytes,
                      fmt::format("mad.lo.u32 r0, rank, 8192, tile;\n"
                                  "@first cp.async.bulk.prefetch.tensor.{0}d.L2.global {2};\n"
                                  "@first "
                                  "cp.async.bulk.tensor.{0}d.shared::cluster.global.mbarrier::"
                                  "complete_tx::bytes{3} "
                                  "[r0 + {1}], {2}, [full]{4};\n",
                                  axes, numbers[3], box, multicasts ? ".multicast::cluster" : "",
                                  multicasts ? ", 3" : ""));
  }
  const bool reduces = form.words[0] != "store";
  return text + copy_tile(false, "out", 0) + copy_tile(true, "in", 0) +
         fmt::format(
             "@first cp{}.async.bulk.tensor.{}d.global.shared::cta{}.bulk_group {}, [tile + {}];\n"
             "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;\n",
             reduces ? ".reduce" : "", axes, reduces ? "." + form.words[0] : "", box, numbers[3]);
}

std::string bulk_store_body(const Form& form) {
  const bool reduces = !form.has("store");
  return copy_tile(true, "in", kPartBytes) + copy_tile(false, "out", 0) + copy_tile(true, "in", 0) +
         fmt::format(
             "@first cp{}.async.bulk.global.shared::cta.bulk_group{} [out + 16], [tile + 48], "
             "2048;\n"
             "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0; "
             "cp.async.bulk.wait_group 0;\n",
             reduces ? ".reduce" : "", reduces ? form.name.substr(4) : "");
}

/// Each block of the pair has its own part of the input in its tile, and sends to the other's.
std::string pair_body(const Form& form) {
  const std::string& what = form.words[1];
  const std::string rest = form.name.substr(form.name.find(what) + what.size());
  const std::string_view completes = ".mbarrier::complete_tx::bytes";
  const std::string start =
      fmt::format("mad.wide.u32 in, rank, {}, in;\n", kPartBytes) + copy_tile(true, "in", 0) +
      ".reg .b32 far, far_full; xor.b32 r0, rank, 1; mapa.shared::cluster.u32 far, tile, r0;\n"
      "mapa.shared::cluster.u32 far_full, full, r0;\n";
  if (what == "st" || what == "red") {
    const Registers a('a', form.has("v4") ? 4 : form.has("v2") ? 2 : 1, form.factor());
    const unsigned bytes = a.count * a.bits / 8;
    return start + a.declare() + a.move(false, kPartBytes / 2) +
           await_tile(
               std::size_t{128} * bytes,
               fmt::format(
                   "mad.lo.u32 r0, t, {}, far; {}.shared::cluster{}{} [r0], {}, [far_full];\n",
                   bytes, what == "st" ? "st.async.weak" : "red.async.relaxed.cluster", completes,
                   rest, a.count == 1 ? "a0" : a.list()));
  }
  if (what == "copy" || what == "reduce") {
    return start +
           await_tile(2048, fmt::format("@first cp{}.async.bulk.shared::cluster.shared::cta{}{} "
                                        "[far + 16], [tile + 8240], 2048, [far_full];\n",
                                        what == "copy" ? "" : ".reduce", completes,
                                        what == "copy" ? "" : rest));
  }
  if (what == "multicast") {
    return start +
           await_tile(2048, fmt::format("mad.lo.u32 r0, rank, 4096, tile; @first "
                                        "cp.async.bulk.shared::cluster.global{}.multicast::cluster "
                                        "[r0 + 16], [in + 8240], 1024, [full], 3;\n",
                                        completes));
  }
  if (what == "load") {
    return start +
           await_tile(2048,
                      fmt::format("@first cp.async.bulk.prefetch.L2.global [in + 8240], 2048;\n"
                                  "@first cp.async.bulk.shared::{}.global{} [tile + 16], [in + "
                                  "8240], 2048, [full];\n",
                                  form.words[2], completes));
  }
  // The first warp fills the other block's tile, and completes its bytes or arrives by hand.
  if (what == "complete" || what == "arrive") {
    return start + (what == "arrive" ? "mov.u32 r1, 33;" : "mov.u32 r1, 1;") +
           fmt::format(
               "@first mbarrier.init.shared.b64 [full], r1; @first "
               "mbarrier.arrive.expect_tx.shared.b64 _, [full], {0};\n{1}"
               "setp.lt.u32 p, t, 32; mad.lo.u32 r0, t, 4, far; @p st.shared::cluster.b32 [r0], "
               "t;\n{2}"
               "wait: mbarrier.test_wait.parity.acquire.cluster.shared.b64 p, [full], 0; @!p bra "
               "wait;\n{1}",
               what == "arrive" ? 0 : 128, kMeet,
               what == "arrive"
                   ? "@p mbarrier.arrive.release.cluster.shared::cluster.b64 _, [far_full];"
                   : "fence.acq_rel.cluster; @p "
                     "mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [far_full], 4;") +
           copy_tile(false, "out", 0);
  }
  // Each thread reads what its neighbour's `cp.async` has brought.
  const bool counts = !form.has("noinc");
  return start +
         fmt::format(
             "@first mbarrier.init.shared.b64 [full], 128; bar.sync 0; mad.lo.u32 r0, t, 16, "
             "tile;\n"
             "mad.wide.u32 own, t, 16, in; cp.async.cg.shared.global [r0], [own + 8192], 16;\n"
             "cp.async.mbarrier.arrive{}.shared.b64 [full]; {}\n"
             "wait: mbarrier.try_wait.parity.shared.b64 p, [full], 0; @!p bra wait;\n"
             "xor.b32 r0, t, 127; mad.lo.u32 r0, r0, 16, tile; ld.shared.b32 r1, [r0];\n"
             "mad.wide.u32 own, t, 4, out; st.global.b32 [own], r1;\n",
             counts ? "" : ".noinc", counts ? "mbarrier.arrive.shared.b64 _, [full];" : "");
}

/// Two warps hand their words to the other two, and then each two count their odd ones.
std::string named_barriers_body() {
  return ".reg .b32 v, count; mad.wide.u32 own, t, 4, in; ld.global.b32 v, [own];\n"
         "setp.lt.u32 p, t, 64; and.b32 r0, t, 63; mad.lo.u32 r0, r0, 4, tile; @!p bra take;\n"
         "st.shared.b32 [r0], v; bar.arrive 3, 128; bra vote;\n"
         "take: bar.sync 3, 128; ld.shared.b32 r1, [r0]; add.u32 v, v, r1;\n"
         "vote: selp.u32 r0, 1, 2, p; and.b32 r1, v, 1; setp.ne.u32 p, r1, 0;\n"
         "barrier.red.popc.aligned.u32 count, r0, 64, p;\n"
         "mad.wide.u32 own, t, 8, out; st.global.v2.b32 [own], {v, count};\n";
}

}  // namespace

std::vector<std::uint32_t> run_hopper_form(const Device& device, const std::string& text,
                                           const FormOptions& options) {
  const Form form(text);
  const std::string& family = form.words[0];
  const std::string body = family == "mma"     ? mma_body(form)
                           : family == "wmma"  ? wmma_body(form)
                           : family == "wgmma" ? wgmma_body(form)
                           : family == "bulk"  ? bulk_store_body(form)
                           : family == "pair"  ? pair_body(form)
                           : family == "named" ? named_barriers_body()
                                               : tensor_copy_body(form);
  const std::uint32_t cluster = family == "pair" || family == "multicast" ? 2 : 1;
  const std::uint32_t blocks = kOperandKinds * cluster;
  const DeviceModule module = device.load_module(fmt::format(
      R"(.version 8.7 .target {3} .address_size 64
.visible .entry k(.param .u64 operands, .param .u64 results, .param .u64 maps) {{
.reg .b32 t, tile, rank, r<2>; .reg .b64 in, out, map, own; .reg .pred p, first;
.shared .align 1024 .b8 bytes[{0}]; .shared .align 8 .b64 full;
mov.u32 t, %tid.x; setp.eq.u32 first, t, 0; mov.u32 r0, %ctaid.x; mov.u32 tile, bytes;
div.u32 r1, r0, {4}; rem.u32 rank, r0, {4};
ld.param.u64 in, [operands]; mad.wide.u32 in, r1, {1}, in;
ld.param.u64 out, [results]; mad.wide.u32 out, r0, {0}, out;
ld.param.u64 map, [maps]; mad.wide.u32 map, r0, 128, map;
{2}}})",
      kPartBytes, 2 * kPartBytes, body, options.target, cluster));
  const std::vector<std::uint8_t> operands = random_operands(form, options.magnitudes);
  std::vector<std::uint32_t> results(blocks * kPartBytes / 4);
  const DeviceBuffer in = device.upload(operands.data(), operands.size());
  const DeviceBuffer out = device.upload(results.data(), blocks * kPartBytes);
  const DeviceBuffer maps = device.allocate(std::size_t{blocks} * 128);
  const std::uint32_t threads = family == "mma" || family == "wmma" ? 32 : 128;
  module.launch("k", {.grid = {blocks}, .block = {threads}, .cluster = {cluster}}, in, out, maps);
  device.synchronize();
  out.download(results.data(), blocks * kPartBytes);
  return results;
}

}  // namespace kw::test

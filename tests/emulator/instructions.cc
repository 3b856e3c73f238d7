#include "tests/emulator/instructions.h"

#include <fmt/core.h>

#include <array>
#include <random>

namespace kw::test {
namespace {

constexpr std::size_t kEdges = 32;
constexpr std::uint32_t kOperandSets = 2 * kEdges * kEdges;

// Counts of bits, the ends of integers, and the zeros, ties, subnormals and ends of floats.
constexpr std::array<std::uint16_t, kEdges> kEdges16 = {
    0,      1,      2,      0x7f,   0x80,   0xff,   0x3ff,  0x400,  0x3800, 0x3bff, 0x3c00,
    0x3e00, 0x3f00, 0x3f80, 0x3fc0, 0x4100, 0x5f00, 0x7bff, 0x7c00, 0x7c01, 0x7e00, 0x7f7f,
    0x7f80, 0x7f81, 0x7fff, 0x8000, 0x8001, 0xbc00, 0xbf80, 0xfc00, 0xff80, 0xffff};
constexpr std::array<std::uint32_t, kEdges> kEdges32 = {
    0,          1,          7,          16,         31,         32,         33,         64,
    0x8000,     0x7fffff,   0x800000,   0x33000000, 0x387fe000, 0x3f000000, 0x3f7fffff, 0x3f800000,
    0x3f801000, 0x40200000, 0x43e80000, 0x477ff000, 0x4f000000, 0x7f7fffff, 0x7f800000, 0x7f800001,
    0x7fffffff, 0x80000000, 0x80000001, 0xbf800000, 0xbfc00000, 0xdf000000, 0xff800000, 0xffffffff};
constexpr std::array<std::uint64_t, kEdges> kEdges64 = {0,
                                                        1,
                                                        63,
                                                        0x7fffffff,
                                                        0x80000000,
                                                        0xffffffff,
                                                        0x100000000,
                                                        0x000fffffffffffff,
                                                        0x0010000000000000,
                                                        0x0020000000000001,
                                                        0x36a0000000000000,
                                                        0x380fffffffffffff,
                                                        0x3fe0000000000000,
                                                        0x3ff0000000000000,
                                                        0x3ff0000010000000,
                                                        0x3ff0020000000001,
                                                        0x4004000000000000,
                                                        0x41dfffffffe00000,
                                                        0x43e0000000000000,
                                                        0x47efffffffffffff,
                                                        0x7fefffffffffffff,
                                                        0x7ff0000000000000,
                                                        0x7ff0000000000001,
                                                        0x7ff8000000000000,
                                                        0x7fffffffffffffff,
                                                        0x8000000000000000,
                                                        0x8000000000000001,
                                                        0xbff0000000000000,
                                                        0xbff8000000000000,
                                                        0xc1e0000000100000,
                                                        0xfff0000000000000,
                                                        0xffffffffffffffff};

/// Half of the random values are floats of moderate size, whose sums round and cancel.
template <class T>
void choose(T (&sources)[3], const std::array<T, kEdges>& edges, T near_one, std::size_t index,
            std::mt19937_64& random) {
  constexpr int kBits = 8 * sizeof(T);
  for (T& source : sources) {
    source = static_cast<T>(random());
    const T low = source & ((T{1} << (kBits - (kBits == 64 ? 8 : kBits == 32 ? 5 : 3))) - 1);
    if (index % 2 == 0) source = (source >> (kBits - 1) << (kBits - 1)) | (near_one + low);
  }
  if (index >= kEdges * kEdges) return;
  sources[0] = edges.at(index % kEdges);
  sources[1] = edges.at(index / kEdges);
  if (index % 3 != 0) sources[2] = edges.at(random() % kEdges);
}

std::string instruction_module(std::span<const std::string> instructions) {
  std::string text = fmt::format(R"(.version 8.5 .target sm_90 .address_size 64
.visible .entry k(.param .u64 sources, .param .u64 results) {{
.reg .b16 h<3>, hd, H<3>; .reg .b32 r<3>, rd, R<3>, row; .reg .b64 w<3>, wd, W<3>, own, more;
.reg .pred p0, pd; .shared .align 16 .b8 rows[512];
mov.u32 r0, %tid.x; mov.u32 row, rows; mad.lo.u32 row, r0, 16, row;
mov.u32 r1, %ctaid.x; mad.lo.u32 r0, r1, 32, r0;
ld.param.u64 own, [results]; mad.wide.u32 own, r0, 8, own;
ld.param.u64 wd, [sources]; mad.wide.u32 wd, r0, {}, wd;
)",
                                 sizeof(Operands));
  std::string reset =
      "mov.b16 hd, 0; mov.b32 rd, 0; mov.b64 wd, 0; mov.pred pd, 0; setp.lt.s32 p0, R1, R0;";
  for (std::size_t i = 0; i < 3; ++i) {
    text +=
        fmt::format("ld.b64 W{0}, [wd + {1}]; ld.b32 R{0}, [wd + {2}]; ld.b16 H{0}, [wd + {3}];\n",
                    i, 8 * i, offsetof(Operands, r) + 4 * i, offsetof(Operands, h) + 2 * i);
    reset += fmt::format("mov.b64 w{0}, W{0}; mov.b32 r{0}, R{0}; mov.b16 h{0}, H{0};", i);
  }
  for (const std::string& instruction : instructions) {
    text += fmt::format(
        "{}\n{};\nmov.b64 more, {{rd, 0}}; xor.b64 wd, wd, more; mov.b64 more, {{hd, 0, 0, 0}}; "
        "xor.b64 wd, wd, more;"
        "selp.b64 more, 0x100000000, 0, pd; xor.b64 wd, wd, more; st.b64 [own], wd; add.u64 own, "
        "own, {};\n",
        reset, instruction, 8 * kOperandSets);
  }
  return text + "}\n";
}

}  // namespace

const std::vector<Operands>& instruction_operands() {
  static const std::vector<Operands> all = [] {
    std::vector<Operands> sets(kOperandSets);
    std::mt19937_64 random;  // NOLINT(cert-msc32-c, cert-msc51-cpp): the record is of these.
    for (std::size_t index = 0; index < sets.size(); ++index) {
      choose<std::uint64_t>(sets[index].w, kEdges64, 0x3f80000000000000, index, random);
      choose<std::uint32_t>(sets[index].r, kEdges32, 0x3c000000, index, random);
      choose<std::uint16_t>(sets[index].h, kEdges16, 0x2c00, index, random);
    }
    return sets;
  }();
  return all;
}

std::vector<std::string> expand_choices(const std::string& pattern) {
  const std::size_t open = pattern.find('<');
  if (open == std::string::npos) return {pattern};
  const std::size_t close = pattern.find('>', open);
  std::vector<std::string> all;
  for (std::size_t start = open, end = 0; start != close; start = end) {
    end = pattern.find_first_of("|>", start + 1);
    const std::string head = pattern.substr(0, open) + pattern.substr(start + 1, end - start - 1);
    for (const std::string& tail : expand_choices(pattern.substr(close + 1)))
      all.push_back(head + tail);
  }
  return all;
}

std::vector<std::uint64_t> run_instructions(const Device& device,
                                            std::span<const std::string> instructions) {
  std::vector<std::uint64_t> results(instructions.size() * kOperandSets);
  const DeviceBuffer sources =
      device.upload(instruction_operands().data(), kOperandSets * sizeof(Operands));
  const DeviceBuffer written = device.allocate(results.size() * sizeof results[0]);
  const DeviceModule module = device.load_module(instruction_module(instructions));
  module.launch("k", {.grid = {kOperandSets / 32}, .block = {32}}, sources, written);
  device.synchronize();
  written.download(results.data(), results.size() * sizeof results[0]);
  return results;
}

}  // namespace kw::test

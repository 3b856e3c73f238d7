#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

// What a tensor-core instruction multiplies, and which lane holds which element.
namespace kw::emulator {

enum class Element : std::uint8_t { u4, s4, u8, s8, s32, e4m3, e5m2, f16, bf16, tf32, f32, f64 };

constexpr unsigned bits_of(Element element) {
  constexpr std::array<std::uint8_t, 12> kBits = {4, 4, 8, 8, 32, 8, 8, 16, 16, 32, 32, 64};
  return kBits[static_cast<std::size_t>(element)];
}

/// A matrix that is spread over a warp. It is cut into tiles of 8 lines, a line being a row of A or
/// C, or a column of B. Lane 4g + t holds the t-th quarter of line g of each tile:
///
///     depth ->  0 1   2 3   4 5   6 7 |  8 ...      tiles, if they are paired:   0 2
///     line 0    lane0 lane1 lane2 lane3                                          1 3
///     line 1    lane4 lane5 lane6 lane7
struct Fragment {
  struct Position {
    unsigned line = 0;
    unsigned depth = 0;
  };

  Element element;
  unsigned lines;
  unsigned depth;
  /// The elements in a quarter of a tile's line.
  unsigned run;
  /// Whether each tile is followed by the one below it.
  bool paired;

  constexpr unsigned elements() const { return lines * depth / 32; }
  constexpr unsigned words() const { return elements() * bits_of(element) / 32; }
  /// Of lane 0. Any other lane adds its `origin`.
  constexpr Position position(unsigned index) const {
    const unsigned stack = paired ? 2 : 1;
    const unsigned across = depth / (4 * run);
    const unsigned tile = index / run;
    return {8 * (tile % stack + tile / (stack * across) * stack),
            tile / stack % across * 4 * run + index % run};
  }
  constexpr Position origin(unsigned lane) const { return {lane / 4, lane % 4 * run}; }
};

/// One warp's D = A B + C, where A is m by k. It travels as 64 bits.
struct MmaForm {
  std::uint16_t n = 0;
  std::uint8_t m = 0;
  std::uint8_t k = 0;
  Element a : 4 = Element::f16;
  Element b : 4 = Element::f16;
  Element c : 4 = Element::f32;
  Element d : 4 = Element::f32;
  bool saturates : 1 = false;
  /// A holds half of its elements, and a word of metadata from some lanes says which.
  bool is_sparse : 1 = false;
  std::uint8_t selector : 2 = 0;
  /// The rest is for `wgmma`.
  bool is_wgmma : 1 = false;
  bool negates : 1 = false;
  bool a_is_shared : 1 = false;
  bool a_transposed : 1 = false;
  bool b_transposed : 1 = false;
  std::uint8_t unused : 7 = 0;

  /// `wmma`'s m8n32 is computed as the transpose of m32n8, so the lines of C are its columns.
  constexpr bool is_flipped() const { return m == 8 && n == 32; }
  constexpr unsigned stored_depth() const { return is_sparse ? k / 2 : k; }
  constexpr Fragment fragment_a() const { return {a, m, stored_depth(), operand_run(), m > 8}; }
  constexpr Fragment fragment_b() const { return {b, n, k, operand_run(), is_flipped()}; }
  constexpr Fragment accumulator(Element element) const {
    return is_flipped() ? Fragment{element, n, m, 2, true} : Fragment{element, m, n, 2, m > 8};
  }
  constexpr unsigned operand_run() const { return std::max(32 / bits_of(a), 1U); }

  /// A lane hands over its registers as one array of words: C, which becomes D, then A, B and the
  /// metadata.
  constexpr unsigned a_offset() const {
    return std::max(accumulator(c).words(), accumulator(d).words());
  }
  constexpr unsigned b_offset() const { return a_offset() + fragment_a().words(); }
  constexpr unsigned metadata_offset() const {
    return b_offset() + (is_wgmma ? 0 : fragment_b().words());
  }
  /// A row of A is cut into groups of four slots, of which it holds two.
  constexpr unsigned slot_bits() const { return std::clamp(bits_of(a), 8U, 16U); }
  constexpr unsigned groups_per_row() const { return k * bits_of(a) / slot_bits() / 4; }
  /// How many of each four lanes give metadata. The selector says which.
  constexpr unsigned metadata_lanes() const { return groups_per_row() / 4; }
};
static_assert(sizeof(MmaForm) == 8);

/// 128 accumulators, A's four registers and the metadata.
inline constexpr unsigned kMostFragmentWords = 133;

}  // namespace kw::emulator

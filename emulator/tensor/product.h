#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "emulator/tensor/form.h"
#include "emulator/tensor/shared_layout.h"

namespace kw::emulator {

/// Each lane's array of registers, laid out as MmaForm says.
using LaneWords = std::array<std::uint32_t*, 32>;

/// One warp's matrices, as the bits of their elements.
///
/// A tensor core adds a block of products and the accumulator in one step. The products are exact
/// and not normalised. All terms are aligned to the largest exponent and cut to a fixed number of
/// bits, and their exact sum is cut to f32, or rounded to f16. Fasi, Higham, Mikaitis and Pranesh
/// describe this in "Numerical behavior of NVIDIA tensor cores" (2021).
class TileProduct {
 public:
  /// Takes C, and those of A and B that are in registers. Without `accumulates`, C is zero.
  void load(MmaForm form, const LaneWords& lanes, bool accumulates = true);
  /// Takes 16 bytes of A or B that start at `at`. They run along its depth, unless it is
  /// transposed.
  void load_chunk(bool of_a, Fragment::Position at, const std::byte* chunk);
  /// Puts the elements of a sparse A in their places. Returns false if the metadata names none.
  bool spread(const LaneWords& lanes);
  /// Before Hopper the blocks are half as long, and one bit narrower.
  void multiply(bool before_hopper);
  void store(const LaneWords& lanes);

 private:
  /// Floats taken apart. A zero has so low an exponent that it is never the largest.
  struct Factors {
    std::vector<float> significands;
    std::vector<std::int32_t> exponents;
    bool has_specials = false;

    void split(std::span<const std::uint64_t> codes, Element element);
  };

  template <class Visit>
  void for_elements(const Fragment& fragment, bool by_lines, Visit visit) const;
  void multiply_integers();
  void multiply_doubles();
  void multiply_as_halves();
  void add_blocks(unsigned length, int kept_bits);
  void add_block(unsigned first, unsigned count, int kept_bits, Element from);
  void add_specials(unsigned first, unsigned count, Element from);

  MmaForm form_;
  /// Row by row.
  std::vector<std::uint64_t> a_;
  std::vector<std::uint64_t> b_;
  std::vector<std::uint64_t> c_;
  Factors split_a_;
  Factors split_b_;
  Factors split_c_;
  std::vector<double> sums_;
};

}  // namespace kw::emulator

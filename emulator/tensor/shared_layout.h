#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "ir/tensor_map.h"

// Where tiles lie in shared memory. Both the copy engine and the tensor cores move 16-byte chunks.
namespace kw::emulator {

inline constexpr std::uint32_t kChunkBytes = 16;
/// A matrix descriptor holds this much of a shared address.
inline constexpr std::uint32_t kDescribedBytes = 1 << 18;

/// A swizzle flips the low `bits` of a chunk's number by those of its 128-byte line.
constexpr std::uint64_t swizzled(std::uint64_t address, unsigned bits, unsigned first_line = 0) {
  return address ^ (((address >> 7) - first_line) & ((1U << bits) - 1)) << 4;
}

/// The 64 bits with which `wgmma` names a matrix.
class MatrixDescriptor {
 public:
  explicit MatrixDescriptor(std::uint64_t bits) : bits_(bits) {}

  /// The address of a chunk of a K-major matrix, whose lines have two, or in B of a sparse product
  /// four.
  std::uint32_t along_depth(unsigned line, unsigned chunk) const;
  /// Of an M- or N-major one: lines `8 * group` to `8 * group + 7`, at one depth.
  std::uint32_t along_lines(unsigned group, unsigned depth) const;

 private:
  std::uint32_t field(int shift) const { return (bits_ >> shift & 0x3fff) << 4; }
  std::uint32_t leading() const { return field(16); }
  std::uint32_t stride() const { return field(32); }
  unsigned swizzle() const { return -(bits_ >> 62) & 3; }
  std::uint32_t address(std::uint32_t offset) const;

  std::uint64_t bits_;
};

/// A chunk of a box. Its first `inside` bytes lie within the tensor, from `global` on.
struct BoxChunk {
  std::uint64_t shared;
  std::uint64_t global;
  std::uint32_t inside;
};

/// Visits the box of a valid map that starts at `corner`, whose first coordinate is whole chunks.
/// `offsets` are those of im2col, one for each axis between the first and the last.
void for_box_chunks(const TensorMap& map, std::span<const std::int32_t> corner,
                    std::span<const std::int32_t> offsets, std::uint64_t shared,
                    const std::function<void(const BoxChunk&)>& visit);

}  // namespace kw::emulator

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

#include "ir/program.h"

namespace kw {

/// Numbered as in PTX's `tensormap.replace`, which is not as the driver numbers them.
enum class TensorElement : std::uint32_t {  // NOLINT(performance-enum-size): a field of the map
  u8,
  u16,
  u32,
  s32,
  u64,
  s64,
  f16,
  f32,
  f32_ftz,
  f64,
  bf16,
  tf32,
  tf32_ftz,
};

/// What a CUtensorMap says, in the emulator's encoding. A GPU's is opaque, so there the driver
/// makes one from this. Axis 0 is the innermost.
struct TensorMap {
  static constexpr std::size_t kMostAxes = 5;
  static constexpr std::size_t kAlignment = 64;

  std::uint64_t address = 0;
  /// CUTLASS and Triton clear a bit here, to work around the driver's encoding.
  std::uint32_t unused = 0;
  /// Then `box` has the channels, the pixels, and the two corners of each axis of an image.
  std::uint32_t is_im2col = 0;
  /// In bytes, from axis 1 on.
  std::array<std::uint64_t, kMostAxes - 1> strides = {};
  std::array<std::uint32_t, kMostAxes> extents = {};
  std::array<std::uint32_t, kMostAxes> box = {};
  /// A copy takes every nth element of the box.
  std::array<std::uint32_t, kMostAxes> steps = {};
  std::uint32_t last_axis = 0;
  TensorElement element = TensorElement::u8;
  std::uint32_t interleave = 0;
  /// 0 for none; else 16-byte chunks are permuted within `16 << swizzle` bytes.
  std::uint32_t swizzle = 0;
  /// Whether what lies outside the tensor reads as NaN, and not as zero.
  std::uint32_t fills_nan = 0;

  std::uint32_t element_bytes() const;
  /// How many runs along axis 0 a copy moves.
  std::uint64_t box_rows() const;
  /// For im2col: where a filter may start along an axis of the image.
  std::int64_t first_pixel(std::size_t axis) const;
  std::int64_t end_pixel(std::size_t axis) const;
  /// Its CUtensorMapDataType.
  int driver_data_type() const;
  /// Why the driver would refuse it, or nothing.
  std::string problem() const;
};
static_assert(sizeof(TensorMap) == 128);

/// What `cuTensorMapEncodeIm2col` takes in place of a box.
struct Im2colBox {
  const int* lower_corner;
  const int* upper_corner;
  std::uint32_t channels;
  std::uint32_t pixels;
};

/// `cuTensorMapEncodeTiled` or `cuTensorMapEncodeIm2col`, with the numbers of their enumerations.
/// Returns why the arguments are invalid, or nothing.
std::string encode_tensor_map(void* map, int data_type, unsigned rank, void* address,
                              const std::uint64_t* extents, const std::uint64_t* strides,
                              std::variant<const std::uint32_t*, Im2colBox> box,
                              const std::uint32_t* steps, int interleave, int swizzle,
                              int oob_fill);

/// As the argument of a launch, a map is a structure: the pointer, and then its other words.
StructArgument tensor_map_argument(const BufferArgument& pointer, const TensorMap& map);
/// Its address is left zero.
TensorMap tensor_map_of(const StructArgument& argument);
/// What follows the pointer in the text `tensor_map(x, shape=...)`.
std::string tensor_map_options(const TensorMap& map);
/// The element that moves the bits of `dtype` unchanged.
TensorElement tensor_element(DType dtype);

}  // namespace kw

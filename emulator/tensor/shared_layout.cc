#include "emulator/tensor/shared_layout.h"

#include <algorithm>

namespace kw::emulator {

std::uint32_t MatrixDescriptor::address(std::uint32_t offset) const {
  return swizzled((field(0) + offset) % kDescribedBytes, swizzle(), bits_ >> 49 & 7);
}

// These two are the "canonical layouts" of the PTX ISA.
std::uint32_t MatrixDescriptor::along_depth(unsigned line, unsigned chunk) const {
  const unsigned width = 1U << swizzle();
  return address(line / 8 * stride() + line % 8 * (kChunkBytes << swizzle()) +
                 chunk % width * kChunkBytes + chunk / width * leading());
}

std::uint32_t MatrixDescriptor::along_lines(unsigned group, unsigned depth) const {
  const std::uint32_t row = depth % 8 * (kChunkBytes << swizzle());
  if (swizzle() == 0) return address(row + group * stride() + depth / 8 * leading());
  const unsigned width = 1U << swizzle();
  return address(row + group % width * kChunkBytes + group / width * leading() +
                 depth / 8 * stride());
}

// Each row of a box runs along the first axis, and the others count like the wheels of an odometer.
// A tile's wheels turn within the tile. Those of im2col turn within a box around a whole image,
// from wherever they start, and so go on into the next line and the next image.
void for_box_chunks(const TensorMap& map, std::span<const std::int32_t> corner,
                    std::span<const std::int32_t> offsets, std::uint64_t shared,
                    const std::function<void(const BoxChunk&)>& visit) {
  struct Wheel {
    std::int64_t at = 0;
    std::int64_t first = 0;
    std::int64_t end = 0;
    std::int64_t offset = 0;
  };
  std::array<Wheel, TensorMap::kMostAxes> wheels;
  for (std::size_t axis = 1; axis <= map.last_axis; ++axis) {
    const std::int64_t at = corner[axis];
    if (map.is_im2col == 0) {
      wheels[axis] = {at, at, at + map.box[axis]};
    } else if (axis == map.last_axis) {
      wheels[axis] = {at, at, INT64_MAX};
    } else {
      wheels[axis] = {at, map.first_pixel(axis), map.end_pixel(axis), offsets[axis - 1]};
    }
  }
  const std::int64_t width = map.element_bytes();
  const std::int64_t row_bytes = map.box[0] * width;
  // A swizzled row takes the swizzle's whole span.
  const std::uint64_t pitch = map.swizzle != 0 ? kChunkBytes << map.swizzle : row_bytes;
  for (std::uint64_t rows = map.box_rows(); rows != 0; --rows, shared += pitch) {
    std::uint64_t row = map.address;
    bool row_inside = true;
    for (std::size_t axis = 1; axis <= map.last_axis; ++axis) {
      const std::int64_t at = wheels[axis].at + wheels[axis].offset;
      row_inside &= at >= 0 && at < map.extents[axis];
      row += at * map.strides[axis - 1];
    }
    for (std::int64_t offset = 0; offset < row_bytes; offset += kChunkBytes) {
      const std::int64_t at = corner[0] * width + offset;
      const std::int64_t left = row_inside && at >= 0 ? map.extents[0] * width - at : 0;
      visit({swizzled(shared + offset, map.swizzle), row + at,
             static_cast<std::uint32_t>(std::clamp<std::int64_t>(left, 0, kChunkBytes))});
    }
    for (std::size_t axis = 1; axis <= map.last_axis; ++axis) {
      Wheel& wheel = wheels[axis];
      wheel.at += map.steps[axis];
      if (wheel.at < wheel.end) break;
      wheel.at = wheel.first;
    }
  }
}

}  // namespace kw::emulator

#include "emulator/tensor/shared_layout.h"

#include <algorithm>

namespace kw::emulator {

std::uint32_t MatrixDescriptor::address(std::uint32_t offset) const {
  return swizzled((field(0) + offset) % kDescribedBytes, swizzle(), bits_ >> 49 & 7);
}

// These two are the "canonical layouts" of the PTX ISA.
std::uint32_t MatrixDescriptor::along_depth(unsigned line, unsigned half) const {
  return address(line / 8 * stride() + line % 8 * (kChunkBytes << swizzle()) +
                 half * (swizzle() == 0 ? leading() : kChunkBytes));
}

std::uint32_t MatrixDescriptor::along_lines(unsigned group, unsigned depth) const {
  const std::uint32_t row = depth % 8 * (kChunkBytes << swizzle());
  if (swizzle() == 0) return address(row + group * stride() + depth / 8 * leading());
  const unsigned width = 1U << swizzle();
  return address(row + group % width * kChunkBytes + group / width * leading() +
                 depth / 8 * stride());
}

void for_box_chunks(const TensorMap& map, std::span<const std::int32_t> corner,
                    std::uint64_t shared, const std::function<void(const BoxChunk&)>& visit) {
  const std::int64_t width = map.element_bytes();
  const std::int64_t row_bytes = map.box[0] * width;
  // A swizzled row takes the swizzle's whole span.
  const std::uint64_t pitch = map.swizzle != 0 ? kChunkBytes << map.swizzle : row_bytes;
  std::array<std::uint32_t, TensorMap::kMostAxes> within = {};
  for (std::size_t carried = 0; carried <= map.last_axis; shared += pitch) {
    std::uint64_t row = map.address;
    bool row_inside = true;
    for (std::size_t axis = 1; axis <= map.last_axis; ++axis) {
      const std::int64_t at = std::int64_t{corner[axis]} + within[axis];
      row_inside &= at >= 0 && at < map.extents[axis];
      row += at * map.strides[axis - 1];
    }
    for (std::int64_t offset = 0; offset < row_bytes; offset += kChunkBytes) {
      const std::int64_t at = corner[0] * width + offset;
      const std::int64_t left = row_inside && at >= 0 ? map.extents[0] * width - at : 0;
      visit({swizzled(shared + offset, map.swizzle), row + at,
             static_cast<std::uint32_t>(std::clamp<std::int64_t>(left, 0, kChunkBytes))});
    }
    for (carried = 1; carried <= map.last_axis; within[carried++] = 0) {
      within[carried] += map.steps[carried];
      if (within[carried] < map.box[carried]) break;
    }
  }
}

}  // namespace kw::emulator

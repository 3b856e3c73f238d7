#include "ir/tensor_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "ir/attribute.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

using MapWords = std::array<std::uint64_t, sizeof(TensorMap) / sizeof(std::uint64_t)>;

/// By CUtensorMapDataType.
constexpr std::array kDriverElements = {
    TensorElement::u8,      TensorElement::u16,  TensorElement::u32,     TensorElement::s32,
    TensorElement::u64,     TensorElement::s64,  TensorElement::f16,     TensorElement::f32,
    TensorElement::f64,     TensorElement::bf16, TensorElement::f32_ftz, TensorElement::tf32,
    TensorElement::tf32_ftz};

std::string set_im2col_box(TensorMap& map, const Im2colBox& box) {
  if (map.last_axis < 2 || map.last_axis >= TensorMap::kMostAxes) return "it must have 3 to 5 axes";
  if (box.lower_corner == nullptr || box.upper_corner == nullptr) return "a corner is null";
  map.is_im2col = 1;
  map.box = {box.channels, box.pixels};
  // The axes of an image share 16 bits for each corner.
  const int limit = 1 << (16 / (map.last_axis - 1) - 1);
  for (std::size_t axis = 1; axis < map.last_axis; ++axis) {
    const auto [lower, upper] = std::pair(box.lower_corner[axis - 1], box.upper_corner[axis - 1]);
    if (std::min(lower, upper) < -limit || std::max(lower, upper) >= limit)
      return fmt::format("its corners must be from {} to {}", -limit, limit - 1);
    map.box[axis + 1] = static_cast<std::uint16_t>(lower) | static_cast<std::uint32_t>(upper) << 16;
  }
  return "";
}

std::string box_problem(const TensorMap& map) {
  const auto fits = [](std::uint32_t extent) { return extent >= 1 && extent <= 256; };
  if (!std::ranges::all_of(std::span(map.box).first(map.is_im2col != 0 ? 1 : map.last_axis + 1),
                           fits))
    return "the extents of its box must be from 1 to 256";
  if (map.is_im2col == 0) return "";
  if (map.box[1] == 0 || map.box[1] > 1024) return "a column must have 1 to 1024 pixels";
  for (std::size_t axis = 1; axis < map.last_axis; ++axis) {
    if (map.first_pixel(axis) >= map.end_pixel(axis)) return "its corners enclose no pixel";
  }
  return "";
}

}  // namespace

std::uint64_t TensorMap::box_rows() const {
  if (is_im2col != 0) return box[1];
  std::uint64_t rows = 1;
  for (std::size_t axis = 1; axis <= last_axis; ++axis) rows *= ceil_div(box[axis], steps[axis]);
  return rows;
}

std::int64_t TensorMap::first_pixel(std::size_t axis) const {
  return static_cast<std::int16_t>(box[axis + 1]);
}

std::int64_t TensorMap::end_pixel(std::size_t axis) const {
  return std::int64_t{extents[axis]} + static_cast<std::int16_t>(box[axis + 1] >> 16);
}

std::uint32_t TensorMap::element_bytes() const {
  constexpr std::array<std::uint32_t, kDriverElements.size()> kBytes = {1, 2, 4, 4, 8, 8, 2,
                                                                        4, 4, 8, 2, 4, 4};
  return kBytes.at(static_cast<std::size_t>(element));
}

int TensorMap::driver_data_type() const {
  return static_cast<int>(std::ranges::find(kDriverElements, element) - kDriverElements.begin());
}

std::string TensorMap::problem() const {
  if (last_axis >= kMostAxes) return "it must have 1 to 5 axes";
  if (element > TensorElement::tf32_ftz) return "its element type is none of sm_90's";
  if (interleave > 2 || swizzle > 3 || fills_nan > 1) {
    return "its interleave, swizzle or fill is none of sm_90's";
  }
  if (address % 16 != 0) return "its address must be a multiple of 16 bytes";
  for (std::size_t axis = 0; axis <= last_axis; ++axis) {
    if (extents[axis] == 0) return "its extents must be from 1 to 2^32 - 1";
    if (steps[axis] == 0 || steps[axis] > 8) return "its steps must be from 1 to 8";
    if (axis != 0 && (strides[axis - 1] % 16 != 0 || strides[axis - 1] >> 40 != 0)) {
      return fmt::format("a stride of {} bytes is not a multiple of 16 below 2^40",
                         strides[axis - 1]);
    }
  }
  if (std::string problem = box_problem(*this); !problem.empty()) return problem;
  if (fills_nan != 0 && element < TensorElement::f16) return "only floats can be filled with NaN";
  if (interleave != 0) return last_axis < 2 ? "an interleaved tensor has at least 3 axes" : "";
  const std::uint32_t row = box[0] * element_bytes();
  if (row % 16 != 0) return fmt::format("a row of its box has {} bytes, not a multiple of 16", row);
  if (swizzle != 0 && row > 16U << swizzle) {
    return fmt::format("a row of its box has {} bytes, more than its swizzle of {}", row,
                       16U << swizzle);
  }
  return "";
}

std::string encode_tensor_map(void* map, int data_type, unsigned rank, void* address,
                              const std::uint64_t* extents, const std::uint64_t* strides,
                              std::variant<const std::uint32_t*, Im2colBox> box,
                              const std::uint32_t* steps, int interleave, int swizzle,
                              int oob_fill) {
  if (map == nullptr || reinterpret_cast<std::uint64_t>(map) % TensorMap::kAlignment != 0) {
    return "the map must lie at a multiple of 64 bytes";
  }
  const auto* tile = std::get_if<const std::uint32_t*>(&box);
  if (extents == nullptr || (tile != nullptr && *tile == nullptr) || steps == nullptr ||
      (rank > 1 && strides == nullptr)) {
    return "one of its arrays is null";
  }
  const auto type = static_cast<std::uint32_t>(data_type);
  TensorMap made{.address = reinterpret_cast<std::uint64_t>(address),
                 .last_axis = rank - 1,
                 .element = type < kDriverElements.size() ? kDriverElements[type]
                                                          : static_cast<TensorElement>(type),
                 .interleave = static_cast<std::uint32_t>(interleave),
                 .swizzle = static_cast<std::uint32_t>(swizzle),
                 .fills_nan = static_cast<std::uint32_t>(oob_fill)};
  for (std::size_t axis = 0; axis < rank && rank <= TensorMap::kMostAxes; ++axis) {
    made.extents[axis] = extents[axis] <= UINT32_MAX ? extents[axis] : 0;
    if (tile != nullptr) made.box[axis] = (*tile)[axis];
    made.steps[axis] = steps[axis];
    if (axis != 0) made.strides[axis - 1] = strides[axis - 1];
  }
  std::string problem = tile != nullptr ? "" : set_im2col_box(made, std::get<Im2colBox>(box));
  if (problem.empty()) problem = made.problem();
  if (problem.empty()) std::memcpy(map, &made, sizeof(made));
  return problem;
}

StructArgument tensor_map_argument(const BufferArgument& pointer, const TensorMap& map) {
  StructArgument argument{.alignment = TensorMap::kAlignment, .is_tensor_map = true};
  for (const std::uint64_t word : std::bit_cast<MapWords>(map)) {
    argument.members.emplace_back(Scalar{DType::u64, word});
  }
  argument.members[0] = pointer;
  return argument;
}

TensorMap tensor_map_of(const StructArgument& argument) {
  MapWords words = {};
  for (std::size_t index = 1; index < words.size(); ++index) {
    words[index] = std::get<Scalar>(argument.members.at(index)).bits;
  }
  return std::bit_cast<TensorMap>(words);
}

std::string tensor_map_options(const TensorMap& map) {
  const auto outermost_first = [&](const auto& numbers) {
    const auto used = std::span(numbers).first(map.last_axis + 1);
    return format_list(IntList(used.rbegin(), used.rend()));
  };
  std::array<std::int64_t, TensorMap::kMostAxes> strides = {1};
  for (std::size_t axis = 1; axis < strides.size(); ++axis) {
    strides[axis] = static_cast<std::int64_t>(map.strides[axis - 1] / map.element_bytes());
  }
  std::string text = fmt::format(", shape={}, box={}, strides={}", outermost_first(map.extents),
                                 outermost_first(map.box), outermost_first(strides));
  if (std::ranges::max(map.steps) > 1) text += ", steps=" + outermost_first(map.steps);
  if (map.swizzle != 0) text += fmt::format(", swizzle={}", 16 << map.swizzle);
  if (map.fills_nan != 0) text += ", fill=nan";
  return map.element == TensorElement::tf32 ? text + ", round=tf32" : text;
}

TensorElement tensor_element(DType dtype) {
  switch (dtype) {
    case DType::f16:
      return TensorElement::f16;
    case DType::bf16:
      return TensorElement::bf16;
    case DType::f32:
      return TensorElement::f32;
    case DType::f64:
      return TensorElement::f64;
    case DType::i32:
      return TensorElement::s32;
    case DType::i64:
      return TensorElement::s64;
    case DType::u32:
      return TensorElement::u32;
    case DType::u64:
      return TensorElement::u64;
    default:
      return size_of(dtype) == 1 ? TensorElement::u8 : TensorElement::u16;
  }
}

}  // namespace kw

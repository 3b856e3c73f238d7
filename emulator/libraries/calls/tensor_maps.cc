#include "emulator/libraries/calls/entry.h"
#include "ir/tensor_map.h"
#include "kernwright/error.h"

namespace kw::libraries {
namespace {

template <class Box>
void encode_map(void* map, int data_type, unsigned rank, void* address,
                const std::uint64_t* extents, const std::uint64_t* strides, Box box,
                const std::uint32_t* steps, int interleave, int swizzle, int /*promotion*/,
                int oob_fill) {
  require(encode_tensor_map(map, data_type, rank, address, extents, strides, box, steps, interleave,
                            swizzle, oob_fill)
              .empty());
  if (interleave != 0) throw UnavailableError("the emulator lacks interleaved tensor maps");
}
constexpr auto kEncodeTiled = encode_map<const std::uint32_t*>;
KW_DRIVER(cuTensorMapEncodeTiled, kEncodeTiled)

void encode_im2col(void* map, int data_type, unsigned rank, void* address,
                   const std::uint64_t* extents, const std::uint64_t* strides, const int* lower,
                   const int* upper, std::uint32_t channels, std::uint32_t pixels,
                   const std::uint32_t* steps, int interleave, int swizzle, int promotion,
                   int oob_fill) {
  encode_map(map, data_type, rank, address, extents, strides,
             Im2colBox{lower, upper, channels, pixels}, steps, interleave, swizzle, promotion,
             oob_fill);
}
KW_DRIVER(cuTensorMapEncodeIm2col, encode_im2col)

void replace_map_address(TensorMap* map, std::uint64_t address) {
  require(map != nullptr && address % 16 == 0);
  map->address = address;
}
KW_DRIVER(cuTensorMapReplaceAddress, replace_map_address)

}  // namespace
}  // namespace kw::libraries

#include "emulator/libraries/calls/entry.h"
#include "ir/tensor_map.h"
#include "kernwright/error.h"

namespace kw::libraries {
namespace {

void encode_tiled(void* map, int data_type, unsigned rank, void* address,
                  const std::uint64_t* extents, const std::uint64_t* strides,
                  const std::uint32_t* box, const std::uint32_t* steps, int interleave, int swizzle,
                  int /*promotion*/, int oob_fill) {
  require(encode_tensor_map(map, data_type, rank, address, extents, strides, box, steps, interleave,
                            swizzle, oob_fill)
              .empty());
  if (interleave != 0) throw UnavailableError("the emulator lacks interleaved tensor maps");
}
KW_DRIVER(cuTensorMapEncodeTiled, encode_tiled)

void replace_map_address(TensorMap* map, std::uint64_t address) {
  require(map != nullptr && address % 16 == 0);
  map->address = address;
}
KW_DRIVER(cuTensorMapReplaceAddress, replace_map_address)

}  // namespace
}  // namespace kw::libraries

#pragma once

#include "emulator/libraries/calls/entry.h"

// Each checks its arguments as the real call does, and reports memory that is not there.
namespace kw::libraries {

Transfer make_copy(Rows to, Rows from, Extent extent, int direction);
Transfer make_copy(const cudaMemcpy3DParms* copy);
Transfer make_copy(const CUDA_MEMCPY3D* copy);
/// The extent's width is in bytes.
Transfer make_fill(Rows to, Extent extent, std::uint64_t pattern, std::uint32_t pattern_bytes);

inline Rows rows_at(const void* start, std::uint64_t pitch = 0, std::uint64_t slice_pitch = 0) {
  return {static_cast<std::byte*>(const_cast<void*>(start)), pitch, slice_pitch};
}

}  // namespace kw::libraries

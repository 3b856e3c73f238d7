#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>

namespace kw::libraries {

/// What a device says of itself: from the target's row, and otherwise what every recent GPU says.
/// Zero for a limit of textures, and for what only a board or a system has.
int device_attribute(CUdevice_attribute attribute, int device);

std::string device_name(int device);

inline constexpr std::size_t kCuda12PropertiesBytes = 1032;
void get_cuda_12_properties(void* properties, int device);

}  // namespace kw::libraries

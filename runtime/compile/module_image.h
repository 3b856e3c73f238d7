#pragma once

#include <string_view>

#include "runtime/device/binary.h"

namespace kw {

/// Tells a cubin, PTX and an AMD code object apart. Throws InputError for anything else, and for a
/// file that is cut short, which a driver would read past the end of.
Binary read_module_image(std::string_view image);

}  // namespace kw

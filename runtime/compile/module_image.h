#pragma once

#include <string_view>

#include "ir/target.h"
#include "runtime/device/binary.h"

namespace kw {

/// Tells a cubin, PTX and an AMD code object apart. Throws InputError for anything else, and for a
/// file that is cut short, which a driver would read past the end of. Of a fatbin, it is the
/// cubin that `target` runs, or else the PTX.
Binary read_module_image(std::string_view image, const Target& target);

/// The PTX that the file is, or holds. Throws UnsupportedError if it has only machine code.
Binary read_module_ptx(std::string_view image, const Target& target);

}  // namespace kw

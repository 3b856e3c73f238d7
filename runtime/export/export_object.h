#pragma once

#include <cstddef>
#include <string>

#include "ir/program.h"
#include "runtime/device/binary.h"

namespace kw {

/// A relocatable object with the program's host module and `code`, which calls only the GPU's
/// driver. It defines the three functions of `c_header`. The launches must name symbols of `code`.
std::string export_object(const Program& program, const Binary& code);

/// The pointers in the handle that those functions take.
std::size_t handle_slots(const Program& program);

}  // namespace kw

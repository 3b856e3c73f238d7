#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "ir/program.h"
#include "runtime/device/binary.h"

namespace kw {

/// A relocatable object with the host modules of a kernel's variants and `code`, which calls only
/// the GPU's driver. It defines the functions of `c_header`. The launches must name symbols of
/// `code`.
std::string export_object(std::span<const Program> variants, const Binary& code);

/// The pointers in the handle that those functions take.
std::size_t handle_slots(std::span<const Program> variants);

}  // namespace kw

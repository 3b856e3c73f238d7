#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/device/binary.h"

namespace kw {

/// From the metadata note of an AMD code object. Throws InputError if that is damaged.
std::vector<KernelResources> code_object_resources(std::string_view code);

/// Throws UnavailableError if there is no llvm-objdump that can read it.
std::string disassemble_code_object(std::string_view code);

/// The kernel's launch bounds.
std::uint64_t code_object_max_threads(std::string_view code, std::string_view kernel);

}  // namespace kw

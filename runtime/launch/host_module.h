#pragma once

#include <string>

#include "ir/program.h"

namespace kw {

/// The LLVM IR of the function that does the program's fills and launches.
/// runtime/launch/host_abi.h has its signature and the symbols that it uses.
std::string host_module_text(const Program& program);

/// The same as a relocatable object, through the disk cache. It holds no address of this process.
std::string host_module_object(const Program& program);

}  // namespace kw

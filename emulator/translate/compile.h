#pragma once

#include <map>
#include <string_view>

#include "ir/program.h"
#include "runtime/device/binary.h"

namespace kw::emulator {

/// Turns device source into a host object with a KernelRecord for each kernel, through the disk
/// cache. Throws InputError if the source is wrong, and UnavailableError if clang is absent or the
/// source uses something that is not emulated.
Binary compile_for_host(std::string_view source, const Target& target);

/// The same for a foreign program. A kernel that it does not launch may use anything.
Binary compile_foreign_for_host(const Program& program, const Target& target);

struct PtxObject {
  Binary object;
  /// For each kernel that is left out, what it needs and the emulator lacks.
  std::map<std::string, std::string> lacks = {};
};

/// The same for a whole module of PTX, whose launches are not yet known.
PtxObject compile_ptx_for_host(const Binary& code);

}  // namespace kw::emulator

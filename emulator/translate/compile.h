#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "ir/program.h"
#include "runtime/device/binary.h"

namespace kw::emulator {

/// Turns a program into a host object with a KernelRecord for each kernel, through the disk cache.
/// Throws InputError if the code is wrong, and UnavailableError if its compiler is absent or it
/// uses something that is not emulated. A foreign kernel that is not launched may use anything.
Binary compile_for_host(const Program& program, const Target& target);

/// The object that `translate` makes, through the disk cache. `key` is all else that it depends on.
Binary cached_object(std::vector<std::string_view> key,
                     const std::function<std::string()>& translate);

/// What HIP source is compiled with, after its own options.
std::vector<std::string> clang_options();

struct PtxObject {
  Binary object;
  /// For each kernel that is left out, what it needs and the emulator lacks.
  std::map<std::string, std::string> lacks = {};
};

/// The same for a whole module of PTX, whose launches are not yet known.
PtxObject compile_module_for_host(const Binary& code);

}  // namespace kw::emulator

#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/target.h"
#include "runtime/foreign/entries.h"
#include "runtime/ptx/syntax.h"

namespace kw::emulator {

/// Given the symbols of all kernels, returns those to translate.
using KernelChoice = std::function<std::vector<std::string>(std::span<const std::string>)>;

/// From those kernels of a PTX module to a host object. `file` names the PTX in findings.
std::string translate_ptx(const kw::ptx::Module& source, std::string_view file,
                          std::span<const foreign::Entry> entries);

/// From clang's device bitcode to a host object.
std::string translate_bitcode(std::string_view bitcode, Dialect dialect,
                              const KernelChoice& choose = {});

}  // namespace kw::emulator

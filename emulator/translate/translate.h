#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/target.h"

namespace kw::emulator {

/// Given the symbols of all kernels, returns those to translate.
using KernelChoice = std::function<std::vector<std::string>(std::span<const std::string>)>;

/// From clang's device bitcode to a host object.
std::string translate_bitcode(std::string_view bitcode, Dialect dialect,
                              const KernelChoice& choose = {});

}  // namespace kw::emulator

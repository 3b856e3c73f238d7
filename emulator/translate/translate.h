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

/// Where PTX comes from. Source is compiled with no optimisation, and with all its lines.
enum class Origin : std::uint8_t { given, foreign_source, own_source };

/// From those kernels of a PTX module to a host object. `file` names given PTX in findings.
std::string translate_ptx(const kw::ptx::Module& source, std::span<const foreign::Entry> entries,
                          Origin origin, std::string_view file = {});

/// From clang's bitcode for HIP to a host object.
std::string translate_bitcode(std::string_view bitcode, const KernelChoice& choose = {});

}  // namespace kw::emulator

#pragma once

#include <functional>
#include <map>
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

/// Where PTX comes from. Only that of `source` is not optimised. That of a running `program`
/// imports its variables.
enum class Origin : std::uint8_t { given, generated, source, program };

/// The same source, optimised.
struct OptimisedPtx {
  kw::ptx::Module source;
  /// By the symbol of a kernel, what it is called here.
  std::map<std::string, std::string> symbols;
};

/// From those kernels of a PTX module to a host object. `file` names given PTX in findings.
std::string translate_ptx(const kw::ptx::Module& source, std::span<const foreign::Entry> entries,
                          Origin origin, std::string_view file = {},
                          const OptimisedPtx& optimised = {});

/// From clang's bitcode for HIP to a host object.
std::string translate_bitcode(std::string_view bitcode, const Target& target,
                              const KernelChoice& choose = {});

}  // namespace kw::emulator

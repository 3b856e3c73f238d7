#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/foreign/entries.h"
#include "runtime/ptx/syntax.h"

namespace llvm {
class Module;
}

// A program's module may hold thousands of kernels and launch one. So each is translated alone,
// when it is first needed, and the module's variables live outside the objects.
namespace kw::emulator {

/// An object imports each variable under this prefix and its name.
inline constexpr std::string_view kVariablePrefix = "kw.variable.";

/// Turns the variables that `module` has from `source` into such imports.
void import_variables(llvm::Module& module, const kw::ptx::Module& source);

struct SeparateKernel {
  std::string object;
  std::vector<std::string> variables;
};

/// Through the disk cache, in which `digest` stands for the module.
SeparateKernel compile_separately(const kw::ptx::Module& source, std::string_view digest,
                                  const foreign::Entry& kernel);

/// Such as "the variable 'ns::x'".
std::string describe_variable(std::string_view symbol);

std::uint64_t variable_bytes(const kw::ptx::Variable& variable);

/// The bytes that the variable starts with; zeros follow. `address_of` places those that it names.
std::string initial_value(const kw::ptx::Module& source, const kw::ptx::Variable& variable,
                          const std::function<std::uint64_t(std::string_view)>& address_of);

}  // namespace kw::emulator

#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/program.h"

// The parts of an exported object that depend on its kernel. `variants` are that kernel's programs,
// in the order in which their guards are tried: one, if it has no sizes.
namespace kw {

/// The symbols that they launch, each once.
std::vector<std::string> exported_kernels(std::span<const Program> variants);

/// Of the workspace that a handle holds. Empty if the largest sizes need too much for that.
std::optional<std::size_t> own_workspace_bytes(std::span<const Program> variants);

/// What a variant's host module is called in the object.
std::string variant_entry(std::size_t index);

/// LLVM IR: the functions whose parameters depend on the kernel, and what launcher.c reads of it.
std::string interface_text(std::span<const Program> variants, std::string_view image);

}  // namespace kw

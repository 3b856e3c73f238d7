#pragma once

#include <functional>
#include <span>
#include <vector>

#include "support/file_claims.h"
#include "tools/kernels.h"

// A command claims its files before it does any work, so that none is lost.
namespace kw::cli {

FileClaims& file_claims();

/// Claims the command's operands, and every file that a flag names.
void claim_named_files(const Command& command, Files files);

using KernelDestinations = std::function<std::vector<Destination>(const SelectedKernel&)>;

/// Claims what is written for each kernel, and then its foreign source and its --inputs.
void claim_kernel_files(std::span<const SelectedKernel> kernels,
                        const KernelDestinations& destinations = {});

}  // namespace kw::cli

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/oracle/tensor_files/stored_tensor.h"

namespace kw {

/// Finds the named tensors in the contents of a `.safetensors` file, or throws InputError. The
/// file's other tensors may be of any type.
std::vector<StoredTensor> parse_safetensors(std::string_view contents,
                                            std::span<const std::string> names);

std::vector<std::string> safetensors_names(std::string_view contents);

void write_safetensors(const std::string& path, std::span<const std::string> names,
                       std::span<const HostTensor> tensors);

}  // namespace kw

#pragma once

#include <string>
#include <string_view>

#include "harness/oracle/tensor_files/stored_tensor.h"

namespace kw {

/// Reads the contents of a `.npy` file of version 1, 2 or 3, or throws InputError. NumPy saves the
/// types of ml_dtypes as anonymous bytes; those are taken for `expected` if it is such a type.
StoredTensor parse_npy(std::string_view contents, DType expected);

void write_npy(const std::string& path, const HostTensor& tensor);

}  // namespace kw

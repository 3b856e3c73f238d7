#pragma once

#include <cstdint>
#include <string_view>

#include "harness/oracle/reference/host_tensor.h"

namespace kw {

/// A dense tensor as a file holds it. It views the file's bytes.
struct StoredTensor {
  TensorType type;
  std::string_view bytes;
  bool column_major = false;
  bool big_endian = false;
};

/// Throws InputError unless there are exactly the bytes that the type needs.
void check_size(const StoredTensor& stored);

/// Copies the logical values into `to`, which has the same type and any layout, and zeroes its
/// gaps. Throws InputError if two elements that share one place in that layout differ.
void load_into(HostTensor& to, const StoredTensor& stored);

/// `tensor` is contiguous.
std::string_view stored_bytes(const HostTensor& tensor);

/// Up to eight bytes as a little-endian number.
std::uint64_t little_endian(std::string_view bytes);

}  // namespace kw

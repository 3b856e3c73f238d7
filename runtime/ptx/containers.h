#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The files in which NVIDIA's tools keep PTX beside machine code. Each function throws InputError
// if the file is damaged.
namespace kw::ptx {

struct FatbinImage {
  /// Otherwise a cubin.
  bool is_ptx = false;
  /// Such as 90.
  int compute_capability = 0;
  std::string bytes;
};

bool is_fatbin(std::string_view file);
std::vector<FatbinImage> unpack_fatbin(std::string_view file);

/// A cubin keeps its PTX if it was compiled with `-lineinfo` or `-G`.
std::optional<std::string> ptx_in_cubin(std::string_view file);

}  // namespace kw::ptx

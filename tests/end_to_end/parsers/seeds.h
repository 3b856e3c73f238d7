#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kw::test {

using Seeds = std::vector<std::string>;

/// The contents of the files below `folder`, if it exists, whose names end in `suffix`.
Seeds files_below(const std::string& folder, std::string_view suffix = "");

/// Fills this process's one temporary file, and returns its path.
std::string scratch_file(std::string_view bytes);

inline constexpr const char* kSeedTensor = "x";
inline constexpr const char* kSeedSearch = "search";

// For formats of which the project keeps no file.
Seeds npy_seeds();
Seeds safetensors_seeds();
Seeds database_seeds();
Seeds journal_seeds();
Seeds result_seeds();
Seeds ptx_seeds();
Seeds module_seeds();

}  // namespace kw::test

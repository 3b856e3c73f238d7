#pragma once

#include <string>

namespace kw {

/// Makes the folder, and those above it, unless it exists. Throws InputError with the reason.
void make_folder(const std::string& path);

/// The folder that a file of this path would be in.
std::string parent_folder(const std::string& path);

/// The one that libkernwright was loaded from.
std::string own_library_folder();

}  // namespace kw

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"
#include "runtime/compile/disk_cache.h"

// HIP source as it is, with HIP's own headers. Each function throws InputError if clang rejects the
// source, and UnavailableError if clang or the headers are missing.
namespace kw::foreign {

/// A code object, through the disk cache. The entry is the log, a zero byte and the code.
CachedBytes compile_hip_file(const Program& program);

/// The device code as bitcode that no pass has touched, through the disk cache. clang is given
/// `options` after the user's own.
std::string hip_file_bitcode(const Program& program, const std::vector<std::string>& options);

/// The user's headers that the file includes.
std::vector<std::string> hip_file_headers(const Program& program);

/// The same for text that is written for hipRTC, but not cached. Its name in lines is `kernel.cu`.
std::string hip_text_bitcode(std::string_view source, const Target& target,
                             const std::vector<std::string>& options);

/// What that depends on, besides its arguments.
std::string hip_text_compiler();

}  // namespace kw::foreign

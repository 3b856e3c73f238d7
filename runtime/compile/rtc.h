#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/device/vendor_library.h"

namespace kw {

struct RtcOutput {
  std::string code;
  std::string log;
};

/// The log, a zero byte and the code.
std::string cache_entry(RtcOutput output);

/// NVRTC or hipRTC. The two have one C interface under different prefixes, and it is small and
/// stable enough to declare here, so compiling kernels needs no vendor header.
class Rtc {
 public:
  Rtc(const Rtc&) = delete;
  Rtc& operator=(const Rtc&) = delete;
  virtual ~Rtc() = default;

  /// Such as "NVRTC 13.0".
  virtual std::string version() const = 0;
  /// Throws UnavailableError unless this version can compile for `arch`.
  virtual void require_architecture(const std::string& arch) const = 0;
  /// Throws InputError with the compiler's messages if it rejects the source.
  virtual RtcOutput compile(const std::string& source, std::vector<std::string> options,
                            const std::string& file_name) const = 0;

 protected:
  Rtc(const std::string& path, std::string prefix);

  const SharedLibrary& library() const { return library_; }
  /// `product` is the end of the name of the function that fetches the code, such as "CUBIN".
  RtcOutput run(const std::string& source, const char* file_name,
                const std::vector<std::string>& options, const std::string& product) const;

 private:
  std::string fetch(void* program, const std::string& product) const;

  SharedLibrary library_;
  std::string prefix_;
  const char* (*error_string_)(int) = library_.require(prefix_ + "GetErrorString");
  int (*create_)(void**, const char*, const char*, int, const char* const*,
                 const char* const*) = library_.require(prefix_ + "CreateProgram");
  int (*compile_)(void*, int, const char* const*) = library_.require(prefix_ + "CompileProgram");
  int (*destroy_)(void**) = library_.require(prefix_ + "DestroyProgram");
};

}  // namespace kw

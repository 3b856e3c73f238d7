#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ir/target.h"

namespace kw::emulator {

/// What a program gives hipRTC.
struct HiprtcSource {
  std::string name;
  std::string text;
  /// By the names that include them.
  std::map<std::string, std::string> headers = {};
  std::vector<std::string> options = {};
  /// Of kernels and variables. They may instantiate templates.
  std::vector<std::string> expressions = {};
};

struct HiprtcObject {
  std::string object;
  /// By each kernel's symbol, the offset of each parameter where they are packed.
  std::map<std::string, std::vector<std::uint64_t>> kernels;
  /// The symbol of each name expression.
  std::map<std::string, std::string> lowered;
};

/// Compiles it with clang, for the emulator. Throws InputError with clang's messages.
HiprtcObject compile_hiprtc_source(const HiprtcSource& source, const Target& target);

}  // namespace kw::emulator

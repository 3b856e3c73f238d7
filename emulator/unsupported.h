#pragma once

#include <string>

#include "runtime/device/unsupported_error.h"

namespace kw::emulator {

[[noreturn]] inline void unsupported(const std::string& construct) {
  throw UnsupportedError("the emulator does not support " + construct);
}

}  // namespace kw::emulator

#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace kw::libraries {

/// CUDA's runtime, its driver and HIP agree on these numbers.
enum class Code : std::uint16_t {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  invalid_configuration = 9,
  invalid_pitch = 12,
  invalid_symbol = 13,
  invalid_direction = 21,
  invalid_function = 98,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  no_binary = 209,
  unsupported_limit = 215,
  peer_unsupported = 217,
  invalid_ptx = 218,
  file_not_found = 301,
  invalid_handle = 400,
  illegal_state = 401,
  not_found = 500,
  out_of_resources = 701,
  peer_enabled = 704,
  peer_not_enabled = 705,
  assertion = 710,
  already_registered = 712,
  not_registered = 713,
  cooperative_too_large = 720,
  not_supported = 801,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_merge = 902,
  capture_unmatched = 903,
  capture_unjoined = 904,
  capture_isolation = 905,
  capture_implicit = 906,
  captured_event = 907,
  update_failure = 910,
  invalid_cluster = 912,
};

/// Thrown to make a call return that code, as the real library would.
struct Refusal {
  Code code;
};

[[noreturn]] inline void refuse(Code code) { throw Refusal{code}; }

inline void require(bool condition, Code code = Code::invalid_value) {
  if (!condition) refuse(code);
}

enum class Api : std::uint8_t { driver, runtime, hip };

/// The call that a thread is in.
struct Call {
  const char* name = "";
  Api api = Api::runtime;
  /// Whether the null stream is the thread's own.
  bool per_thread = false;
};

Call& current_call();

/// The one of the two that the current call's library returns.
inline Code by_api(Code runtime, Code driver) {
  return current_call().api == Api::driver ? driver : runtime;
}

}  // namespace kw::libraries

#pragma once

#include <string>
#include <string_view>

#include "harness/results/json.h"

// What passes between a session and its worker. Both are the same library, so there is no version.
namespace kw {

/// The device of `run` that computes with the reference and generates no kernel.
inline constexpr std::string_view kReferenceDevice = "reference";

/// Where jobs run, as the user spelt it.
struct Placement {
  /// Empty for no device at all; there must then be a target.
  std::string device = "auto";
  /// Empty for the device's own.
  std::string target = {};
  /// Whether a profiler is to be in place before the device is opened.
  bool profiles = false;

  bool operator==(const Placement&) const = default;
};
KW_JSON_FIELDS(Placement, device, target, profiles)

/// Any stage's request, in the form in which it travels. Only the dispatcher looks inside.
struct Job {
  Job() = default;
  template <class Request>
    requires requires { Request::kStage; }
  Job(const Request& typed) : stage(Request::kStage), request(typed) {
    if constexpr (requires { typed.kernel; }) kernel = typed.kernel.name;
  }

  /// These two name the result of a worker that never answers.
  std::string stage;
  std::string kernel;
  Json request;
};
KW_JSON_FIELDS(Job, stage, kernel, request)

/// With an empty job, the worker opens the device, and the details of its result describe it.
struct Message {
  Placement placement;
  Job job;
};
KW_JSON_FIELDS(Message, placement, job)

/// As CBOR, which unlike text keeps NaNs, and paths that are not UTF-8.
inline std::string encode(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

inline Json decode(std::string_view bytes) { return Json::from_cbor(bytes); }

}  // namespace kw

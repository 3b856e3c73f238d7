#pragma once

#include <string>
#include <string_view>

#include "harness/results/stage_result.h"
#include "kernwright/error.h"

// From exceptions to findings and exit statuses, and back.
namespace kw {

/// A mistake in a stage's settings or in the files that they name, as opposed to one in the
/// program.
class SettingsError : public InputError {
 public:
  using InputError::InputError;
};

/// A generated program that a compiler or a device refuses is a failure, not a mistake of the user.
class Rejection : public Error {
 public:
  using Error::Error;
};

/// Calls `action`, and throws any InputError of its as a SettingsError.
template <class Action>
auto blaming_settings(Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw SettingsError(error.what());
  }
}

/// Makes a finding of the exception that is being handled. One that is not ours is of `other_kind`.
void add_current_error(StageResult& result, std::string other_kind = "internal_error");

struct Failure {
  std::string message;
  int exit_code = 0;
};

/// How a program ends with the exception that is being handled.
Failure current_failure();

/// Throws again the InputError or InternalError that has been turned into a finding, if any.
void rethrow_mistake(const StageResult& result);

}  // namespace kw

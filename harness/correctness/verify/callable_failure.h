#pragma once

#include <string>
#include <utility>

#include "kernwright/error.h"

namespace kw {

/// What a callable throws to fail its round with a finding of any kind.
struct CallableFailure : ExecutionError {
  CallableFailure(std::string finding_kind, const std::string& message)
      : ExecutionError(message), kind(std::move(finding_kind)) {}

  std::string kind;
};

}  // namespace kw

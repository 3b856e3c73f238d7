#pragma once

#include "kernwright/error.h"

namespace kw {

/// The source may well be right, but it uses something that the device cannot model.
class UnsupportedError : public UnavailableError {
 public:
  using UnavailableError::UnavailableError;
};

}  // namespace kw

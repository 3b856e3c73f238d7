#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "tests/support/kernels.h"

namespace kw::test {

/// Runs an elementwise kernel on bit patterns that are spread over all of each input's type: every
/// one, if the tensor is long enough. Prints each output's worst error, and expects it in bounds.
void sweep(std::string_view label, const TestKernel& kernel);

}  // namespace kw::test

#pragma once

#include <functional>
#include <string>

#include "harness/correctness/verify/verification.h"

namespace kw {

/// Verifies the kernel against a specification that differs from its own in what it promises.
using Retry = std::function<Attempt(const Graph& graph, const Numerics& numerics)>;

/// Many kernels are meant only for finite values, valid indices or any of equal maxima, and their
/// specifications do not say so. This adds the promise that rules out the failed round, verifies
/// again, and goes on until the kernel passes or no promise is left. Returns what to add to the
/// specification, in words; nothing if the kernel still failed. With no `retry` it only says what
/// the round had.
std::string find_remedies(Graph graph, Numerics numerics, const FailedRound& failure,
                          const Verification& verification, const Retry& retry);

}  // namespace kw

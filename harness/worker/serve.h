#pragma once

#include <functional>
#include <string>

#include "harness/results/stage_result.h"
#include "harness/worker/messages.h"

namespace kw {

/// A worker's main loop: answers each request until the parent hangs up. If the parent dies during
/// a request, so does this process. Returns the exit status.
int serve(const std::function<StageResult(const Message&)>& answer);

/// Tells the parent what this worker is about to do, in case it never answers. Outside a worker it
/// does nothing.
void tell_step(const std::string& step);

}  // namespace kw

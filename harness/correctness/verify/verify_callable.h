#pragma once

#include <functional>
#include <memory>

#include "harness/correctness/verify/verify_program.h"
#include "kernwright/foreign.h"

namespace kw {

/// Makes the callable for a specification whose sizes have been bound. After the kernel's own
/// buffers it is given one byte of the device, which holds that run's garbage: what memory that it
/// allocates should start with.
using CallableMaker = std::function<HostCallable(const Kernel& bound, const DeviceInfo& device)>;

/// Verifies host code of this process against `specification`, across the ranges of its sizes.
/// Any Error becomes a finding.
StageResult verify_callable(const Kernel& specification, const Assumptions& assume,
                            const VerifySettings& settings,
                            const std::function<std::unique_ptr<DeviceBackend>()>& open,
                            const CallableMaker& make_callable);

}  // namespace kw

#pragma once

#include "harness/correctness/golden/format.h"

namespace kw::golden {

/// A stored golden as this release would write the same code. Release 0.1.0 put every knob in a
/// schedule's comment, and left `overlap=true` out of the launch's line.
Golden respelt(Golden golden);

}  // namespace kw::golden

#pragma once

#include <optional>

#include "codegen/fusion/trace.h"

namespace kw {

struct FramedGroup {
  Frame frame;
  Group group;
};

/// One group that does the work of two, if they run over the same space and it would save reading
/// an input twice. The second may load what the first stores.
std::optional<FramedGroup> merge(const CutGraph& source, const FramedGroup& first,
                                 const FramedGroup& second);

}  // namespace kw

#pragma once

#include <span>

#include "codegen/fusion/group.h"

namespace kw {

/// Throws InternalError unless each value is well formed and each access stays within its buffer.
void verify_group(const Group& group, std::span<const Buffer> buffers);

/// Also requires that whatever is no input is stored before it is loaded.
void verify_groups(std::span<const Group> groups, std::span<const Buffer> buffers);

}  // namespace kw

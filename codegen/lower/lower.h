#pragma once

#include "codegen/fusion/scratch.h"
#include "codegen/lower/kernel_ir.h"
#include "codegen/schedule/plan.h"

namespace kw::kir {

/// What the launch's neighbours need of it.
struct Neighbours {
  /// It starts before the one before it has ended.
  bool follows_early = false;
  /// The one after it does so.
  bool is_followed_early = false;
};

/// The kernel of one launch, not yet named. Adds the scratch that a ticket needs to `buffers`.
Function lower(const PlannedLaunch& launch, const Target& target, Neighbours neighbours,
               Scratch& scratch);

}  // namespace kw::kir

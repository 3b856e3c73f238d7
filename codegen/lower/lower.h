#pragma once

#include <span>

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

/// The kernel of launches that are joined, or of one, not yet named. Adds the scratch that a ticket
/// needs.
Function lower(std::span<const PlannedLaunch* const> launches, const Target& target, MathMode math,
               Neighbours neighbours, Scratch& scratch);

}  // namespace kw::kir

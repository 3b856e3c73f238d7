#pragma once

namespace kw::emulator {

struct Fiber;

/// The scheduler's part of a warp, or of a thread that waits within a hook.
struct Task {
  /// Set while it is suspended.
  Fiber* fiber = nullptr;
  Task* next = nullptr;
  bool is_queued = false;
};

}  // namespace kw::emulator

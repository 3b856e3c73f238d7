#pragma once

#include "api/python/native/bindings.h"
#include "harness/worker/interruption.h"

namespace kw::python {

/// Lets other threads run. Unlike nanobind's guard, it survives the interpreter's exit while a
/// daemon thread holds it.
class ReleasedGil {
 public:
  ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

  /// Gives such threads a moment to leave the library, before its statics are destroyed.
  static void await_at_exit();

 private:
  PyThreadState* state_;
};

/// For a call that waits for a worker: signal handlers run too.
class LongCall {
 public:
  LongCall();

 private:
  ReleasedGil released_;
  Interruption interruption_;
};

}  // namespace kw::python

#include "api/python/native/released_gil.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace kw::python {
namespace {

std::atomic<int> threads_in_library = 0;

void run_signal_handlers() {
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) nb::raise_python_error();
}

}  // namespace

ReleasedGil::ReleasedGil() {
  ++threads_in_library;
  state_ = PyEval_SaveThread();
}

ReleasedGil::~ReleasedGil() {
  --threads_in_library;
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // Python is exiting, and ends this thread by unwinding it, which a destructor cannot pass on.
    // From 3.14 it stops the thread in this way itself.
    while (true) pause();
  }
}

void ReleasedGil::await_at_exit() {
  using namespace std::chrono_literals;
  const auto end = std::chrono::steady_clock::now() + 3s;
  while (threads_in_library > 0 && std::chrono::steady_clock::now() < end) {
    std::this_thread::sleep_for(1ms);
  }
}

// Only the main thread handles signals.
LongCall::LongCall()
    : interruption_(PyThread_get_thread_native_id() == static_cast<unsigned long>(getpid())
                        ? &run_signal_handlers
                        : nullptr) {}

}  // namespace kw::python

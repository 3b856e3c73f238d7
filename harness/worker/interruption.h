#pragma once

#include <utility>

namespace kw {

/// While it lives, this thread's waits for a worker call `check` several times a second, and end
/// with whatever that throws. It is for a host program that handles Ctrl-C itself, as Python does.
class Interruption {
 public:
  using Check = void (*)();

  explicit Interruption(Check check) : outer_(std::exchange(current(), check)) {}
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() { current() = outer_; }

  static void check();

 private:
  static Check& current();

  Check outer_;
};

}  // namespace kw

#include "harness/worker/interruption.h"

namespace kw {

Interruption::Check& Interruption::current() {
  thread_local Check check = nullptr;
  return check;
}

void Interruption::check() {
  if (current() != nullptr) current()();
}

}  // namespace kw

// The real worker, except for kernels whose names ask it to go wrong.
#include <unistd.h>

#include <csignal>

#include "harness/dispatch/dispatcher.h"
#include "harness/worker/serve.h"

int main() {
  kw::Dispatcher dispatcher;
  return kw::serve([&](const kw::Message& message) {
    const std::string& kernel = message.job.kernel;
    if (kernel == "killed") std::raise(SIGKILL);
    if (kernel == "exits") _exit(7);
    if (kernel == "exits_midway") {
      kw::tell_step("running on NaNs");
      _exit(7);
    }
    if (kernel == "hangs") pause();
    kw::StageResult result = dispatcher.answer(message);
    if (kernel == "faults") result.fail("fault", "an illegal address");
    result.details["pid"] = getpid();
    return result;
  });
}

// The real worker, except for kernels whose names ask it to go wrong.
#include <unistd.h>

#include <csignal>

#include "harness/dispatch/dispatcher.h"
#include "harness/worker/serve.h"

int main() {
  kw::CaseRunner runner;
  return kw::serve([&](const std::string& bytes) {
    const kw::Request request = kw::decode_request(bytes);
    const std::string kernel = request.job ? request.job->kernel : "";
    if (kernel == "killed") std::raise(SIGKILL);
    if (kernel == "exits") _exit(7);
    if (kernel == "exits_midway") {
      kw::tell_step("running on NaNs");
      _exit(7);
    }
    if (kernel == "hangs") pause();
    kw::StageResult result = runner.answer(request);
    if (kernel == "faults") result.fail("fault", "an illegal address");
    result.details.push_back({"pid", std::int64_t{getpid()}});
    return kw::encode_result(result);
  });
}

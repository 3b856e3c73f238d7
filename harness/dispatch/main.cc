#include "harness/dispatch/dispatcher.h"
#include "harness/worker/serve.h"

int main() {
  kw::CaseRunner runner;
  return kw::serve([&](const std::string& request) {
    return kw::encode_result(runner.answer(kw::decode_request(request)));
  });
}

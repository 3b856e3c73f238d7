#include "harness/dispatch/dispatcher.h"
#include "harness/worker/serve.h"

int main() {
  kw::Dispatcher dispatcher;
  return kw::serve([&](const kw::Message& message) { return dispatcher.answer(message); });
}

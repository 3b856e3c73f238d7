// The real worker, with made-up times so that it can tune on the emulator: the fewer threads a
// block has, the slower it is.
#include "harness/dispatch/dispatcher.h"
#include "harness/worker/serve.h"

int main() {
  kw::Dispatcher dispatcher([](kw::DeviceBackend&) -> kw::TrialTimer {
    return [](const kw::LoadedProgram& loaded, std::span<void* const>, int) {
      const double us = 1024.0 / loaded.program().launches.at(0).block.x;
      return kw::Timing{us, us};
    };
  });
  return kw::serve([&](const kw::Message& message) { return dispatcher.answer(message); });
}

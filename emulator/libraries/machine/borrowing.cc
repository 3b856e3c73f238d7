#include "emulator/hosting/loan.h"
#include "emulator/libraries/machine/machine.h"
#include "kernwright/error.h"

// What the machine does otherwise while it has a Loan.
namespace kw::libraries {

void Machine::follow_loan() {
  hosting::Loan* loan = hosting::current_loan();
  if (loan == nullptr || loan->on_end) return;
  std::vector<AllocationPtr> lent;
  for (const std::span<std::byte> buffer : loan->buffers) lent.push_back(memory.borrow(buffer));
  loan->on_end = [this, lent, own_targets = std::exchange(targets_, {loan->target})] {
    const std::lock_guard lock(mutex);
    guard.enter();
    for (const auto& [handle, context] : contexts.all()) timeline.host_waits(context->all);
    for (const AllocationPtr& buffer : lent) memory.release(buffer);
    targets_ = own_targets;
    guard.leave();
  };
}

void Engine::launch_on_loan(hosting::Loan& loan, const KernelLaunch& launch, Site site) {
  if (loan.fault) return;
  const LoadedKernel& kernel = launch.function->module->load(launch.function->symbol, site);
  std::vector<emulator::Region> own;
  for (const auto& [address, allocation] : memory.all()) {
    if (allocation->freed != nullptr || allocation->is_borrowed) continue;
    // That device uses other threads, which the Guard would keep waiting.
    guard.open(allocation);
    allocation->written = {};
    own.push_back(allocation->region());
  }
  try {
    loan.launch(*kernel.record, launch.shape, launch.pointers().data(), own);
  } catch (const ExecutionError&) {
    loan.fault = std::current_exception();
  }
}

}  // namespace kw::libraries

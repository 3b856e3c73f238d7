#include "harness/worker/shared_session.h"

#include <mutex>
#include <optional>

#include "harness/worker/session.h"

namespace kw {

StageResult run_in_shared_session(const Placement& placement, const Job& job,
                                  double timeout_seconds) {
  struct Slot {
    std::optional<Session> session;
    Placement placement;
  };
  static std::mutex mutex;
  // Two, so that a GPU stays open while other jobs only compile.
  static Slot with_device;
  static Slot without_device;

  const std::lock_guard lock(mutex);
  Slot& slot = placement.device.empty() ? without_device : with_device;
  try {
    if (!slot.session || placement != slot.placement) {
      slot.session.emplace(placement);
      slot.placement = placement;
    }
    return slot.session->run(job, timeout_seconds);
  } catch (const UnavailableError& error) {
    StageResult result = begin_result(job.kernel, job.stage, RanOn::none);
    result.skip("unavailable", error.what());
    return result;
  }
}

}  // namespace kw

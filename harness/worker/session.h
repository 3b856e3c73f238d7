#pragma once

#include <memory>
#include <string>

#include "harness/results/errors.h"
#include "harness/worker/messages.h"
#include "harness/worker/worker_process.h"

namespace kw {

/// Runs jobs one by one in a worker process. A job that crashes, faults or hangs fails, and the
/// next one gets a new worker.
class Session {
 public:
  /// Opens the device in the worker, and throws what that throws.
  explicit Session(Placement placement, std::string worker_path = default_worker_path());

  /// As in a report.
  const Json& device() const { return device_; }

  /// For the jobs from now on. The device stays the same.
  void set_target(const std::string& target) { placement_.target = target; }

  /// A timeout of 0 means none.
  StageResult run(const Job& job, double timeout_seconds = 0);

 private:
  Placement placement_;
  std::string worker_path_;
  std::unique_ptr<WorkerProcess> worker_;
  Json device_;
};

}  // namespace kw

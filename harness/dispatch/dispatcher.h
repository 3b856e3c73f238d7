#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "harness/run/kernel_context.h"
#include "harness/timing/tune/tune_stage.h"
#include "harness/worker/messages.h"

namespace kw {

/// Hands each job to its stage, in this process, and keeps the device open between them. It is the
/// one place that knows every stage.
class Dispatcher {
 public:
  explicit Dispatcher(TimerMaker tuning_timer = make_cold_timer)
      : tuning_(std::move(tuning_timer)) {}

  /// Whatever goes wrong becomes a finding: `bad_input`, `unavailable`, `fault`, `internal_error`.
  StageResult answer(const Message& message);

 private:
  using KernelStage = std::function<StageResult(const KernelContext&)>;

  void open(const Placement& placement);
  StageResult describe_device() const;
  template <class... Requests>
  StageResult dispatch(const Job& job);
  template <class Request>
  StageResult run(const Request& request);
  StageResult run_on_kernel(const KernelRequest& kernel, const std::string& inputs,
                            const KernelStage& stage);

  std::optional<Placement> placement_;
  /// Null where the placement names no device.
  std::unique_ptr<DeviceBackend> device_;
  Target target_;
  /// That of the job in hand, once it is made, for the lines that findings name.
  std::optional<Program> program_;
  /// After the device, whose memory it holds.
  TuneStage tuning_;
};

}  // namespace kw

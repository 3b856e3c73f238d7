#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/correctness/verify/verify_program.h"
#include "harness/run/program_buffers.h"

namespace kw {

/// Runs a kernel that has atomics or flags in other orders of its blocks and warps. The first
/// inputs get many orders and later ones a few, as far as a budget of accesses goes.
class OtherOrders {
 public:
  /// Called when the buffers hold other bits than `outputs`. It may update those.
  using Judge = std::function<void(std::vector<Finding>& findings)>;

  OtherOrders(const Program& program, ProgramBuffers& buffers, const VerifySettings& settings);

  /// `forward` and `outputs` are of a run that was right. An `essential` round has its orders
  /// whatever they cost. Stops at the first order with findings, and names it in them.
  void run(const CheckReport& forward, bool essential, std::span<const HostTensor> outputs,
           const Judge& judge, std::vector<Finding>& findings);

  int runs() const { return runs_; }

 private:
  int count_for(std::uint64_t cost, bool essential) const;
  void run_one(RunOrder order, std::span<const HostTensor> outputs, const Judge& judge,
               std::vector<Finding>& findings);

  const Program& program_;
  ProgramBuffers& buffers_;
  const VerifySettings& settings_;
  std::uint64_t spent_ = 0;
  int runs_ = 0;
};

}  // namespace kw

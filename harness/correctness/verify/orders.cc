#include "harness/correctness/verify/orders.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/correctness/verify/memory_checks.h"
#include "harness/oracle/inputs/recipe.h"

namespace kw {

OtherOrders::OtherOrders(const Program& program, ProgramBuffers& buffers,
                         const VerifySettings& settings)
    : program_(program), buffers_(buffers), settings_(settings) {}

int OtherOrders::count_for(std::uint64_t cost, bool essential) const {
  // About a third of a second.
  constexpr std::uint64_t kAccesses = std::uint64_t{1} << 21;
  constexpr std::uint64_t kReversedAndOneMore = 2;
  constexpr std::uint64_t kOneOfEachKind = 3;
  constexpr std::uint64_t kMostOnOneInput = 12;
  const std::uint64_t scale = settings_.thorough ? 16 : 1;
  if (!essential)
    return spent_ + kReversedAndOneMore * cost <= kAccesses * scale ? kReversedAndOneMore : 0;
  const std::uint64_t least = settings_.quick ? 1 : kOneOfEachKind;
  return static_cast<int>(std::clamp(kAccesses * scale / 4 / cost, least, kMostOnOneInput * scale));
}

void OtherOrders::run(const CheckReport& forward, bool essential,
                      std::span<const HostTensor> outputs, const Judge& judge,
                      std::vector<Finding>& findings) {
  constexpr std::uint64_t kCostOfAnyRun = 8192;
  if (!forward.order_matters) return;
  const std::uint64_t cost = forward.accesses + kCostOfAnyRun;
  const int count = count_for(cost, essential);
  for (int index = 0; index < count && findings.empty(); ++index) {
    ++runs_;
    const RunOrder order{index == 0 ? RunOrder::Kind::reversed : RunOrder::Kind::random,
                         derive_seed(~settings_.seed, runs_),
                         static_cast<std::uint32_t>(essential ? index - 1 : runs_ / 2)};
    spent_ += cost;
    run_one(order, outputs, judge, findings);
    const std::string name = index == 0
                                 ? "reversed order"
                                 : fmt::format("random order {} of seed {}", runs_, settings_.seed);
    for (Finding& finding : findings) {
      finding.message += fmt::format(
          "\nwith the blocks and warps in {}, and taking turns at atomics and flags; in the order "
          "of their indices the kernel was right",
          name);
    }
  }
}

void OtherOrders::run_one(RunOrder order, std::span<const HostTensor> outputs, const Judge& judge,
                          std::vector<Finding>& findings) {
  findings = buffers_.run(kPoison, order).failures;
  if (!findings.empty()) return;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const std::size_t buffer = buffers_.buffer_of_output(i);
    if (!buffers_.first_difference(buffer, outputs[i].bytes())) continue;
    judge(findings);
    if (findings.empty() && !program_.numerics.foreign) {
      findings.push_back(
          {"nondeterministic", fmt::format("'{}' has other bits", program_.buffers[buffer].name)});
    }
    break;
  }
  check_surroundings(program_, buffers_, findings);
}

}  // namespace kw

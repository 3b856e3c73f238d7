#include "tests/emulator/verdicts.h"

#include <set>

namespace kw {

std::string checked_kernel(const std::string& body) {
  return "__device__ void trap() { *(volatile int*)8 = 0; } "
         "extern \"C\" __global__ void k(unsigned* x, unsigned* y, const unsigned* in) { "
         "const unsigned t = threadIdx.x, b = blockIdx.x;\n" +
         body + "\n}\n";
}

std::string verdict_of(const CheckReport& report) {
  std::set<std::string> kinds;
  for (const Finding& failure : report.failures) kinds.insert(failure.kind);
  if (kinds.empty()) {
    for (const Finding& warning : report.warnings) kinds.insert("warning: " + warning.kind);
  }
  std::string verdict;
  for (const std::string& kind : kinds) verdict += (verdict.empty() ? "" : ", ") + kind;
  return verdict.empty() ? "clean" : verdict;
}

std::string messages_of(const CheckReport& report) {
  std::string text;
  for (const Finding& failure : report.failures) text += failure.message + "\n";
  for (const Finding& warning : report.warnings) text += warning.message + "\n";
  return text;
}

TEST_P(Verdict, IsAsExpected) {
  const VerdictCase& test = GetParam();
  Emulated emulated(test.target, checked_kernel(test.body), {.iteration_limit = 1 << 22});
  const CheckReport report = emulated.check({test.shape});
  EXPECT_EQ(verdict_of(report), test.verdict) << messages_of(report);
  if (!report.failures.empty() || !report.order_matters) return;
  for (std::uint32_t seed = 0; seed < 5; ++seed) {
    const RunOrder order{seed == 0 ? RunOrder::Kind::reversed : RunOrder::Kind::random, seed, seed};
    const CheckReport other = emulated.check({test.shape}, order);
    EXPECT_EQ(verdict_of(other), test.verdict) << "order " << seed << "\n" << messages_of(other);
  }
}

}  // namespace kw

#include <mutex>
#include <sstream>

#include "flags.h"
#include "kernwright/gtest.h"
#include "stages.h"
#include "support/command_line.h"

namespace kw::gtest {
namespace {

/// Holds the addresses of the kernels, so it tells subjects apart only while both exist.
std::string identity(const Subject& subject) {
  std::ostringstream text;
  text << subject << '\n'
       << subject.path << '\n'
       << subject.error << '\n'
       << subject.codegen.schedule << '\n'
       << subject.codegen.database << '\n'
       << static_cast<int>(subject.codegen.math);
  for (const FileEntry& entry : subject.entries) {
    text << ' ' << (entry.kernel ? &entry.kernel->graph() : nullptr);
  }
  return text.str();
}

Verdict run_stage(const Check::Stage& stage, const Subject& subject) {
  try {
    return stage(subject);
  } catch (const UnavailableError& error) {
    return {Status::skipped, std::string(error.what()) + '\n'};
  }
}

}  // namespace

struct Check::LastFailure {
  std::mutex mutex;
  std::optional<Subject> subject;
  Verdict verdict;
};

Check::Check(std::string description, Stage stage)
    : description_(std::move(description)),
      stages_{std::move(stage)},
      last_failure_(std::make_shared<LastFailure>()) {}

Check Check::then(const Check& next) const {
  Check chain = *this;
  chain.description_ += ", and " + next.description_;
  chain.stages_.insert(chain.stages_.end(), next.stages_.begin(), next.stages_.end());
  chain.last_failure_ = std::make_shared<LastFailure>();
  return chain;
}

// A mistake of the test's, or a forbidden skip, is thrown so that Not() cannot make it a pass.
Verdict Check::run(const Subject& subject) const {
  if (!subject.error.empty()) throw InputError(subject.error);
  if (subject.entries.empty()) throw InputError("there is no kernel to check");
  const Flags flags = current_flags();
  Verdict total;
  for (const Stage& stage : stages_) {
    const Verdict verdict = run_stage(stage, subject);
    if (verdict.status == Status::skipped && flags.fail_skips) {
      throw UnavailableError("--kw_fail_skips forbids a skip: " + verdict.message);
    }
    combine(total, verdict);
    if (total.status == Status::fail) break;
  }
  return total;
}

// EXPECT_THAT matches once in silence, and after a failure again for the explanation. A second run
// would take as long as the first, and a timing could then pass.
Verdict Check::run_or_recall(const Subject& subject, bool explains) const {
  const std::lock_guard lock(last_failure_->mutex);
  const std::optional<Subject> last = std::exchange(last_failure_->subject, std::nullopt);
  if (explains && last && identity(*last) == identity(subject)) return last_failure_->verdict;
  Verdict verdict = run(subject);
  if (verdict.status == Status::fail && !explains) {
    last_failure_->subject = subject;
    last_failure_->verdict = verdict;
  }
  return verdict;
}

std::string Check::repeat_test(const std::string& suite, const std::string& test) {
  const Flags flags = current_flags();
  return "repeat this test with: " + shell_quoted(program_path()) +
         shell_flag("gtest_filter", suite + "." + test) + shell_flag("kw_device", flags.device) +
         shell_flag("kw_target", flags.target) + shell_flag("kw_seed", std::to_string(flags.seed)) +
         (flags.fail_skips ? " --kw_fail_skips" : "");
}

}  // namespace kw::gtest

#pragma once

#include <memory>
#include <string>

#include "harness/correctness/fuzz/shrinker.h"
#include "harness/worker/session.h"
#include "tools/kernels.h"

namespace kw::cli {

/// Runs cases in a worker process of its own, and shrinks and saves those that fail. Each result
/// has the stage "fuzz".
class FuzzWorker {
 public:
  FuzzWorker();

  /// As in a report.
  const Json& device() const { return session_.device(); }

  /// A case that was drawn. `may_shrink` is asked only if it fails.
  StageResult run(const FuzzCase& drawn, const std::function<bool()>& may_shrink);

  /// A user's kernel, under the common flags.
  StageResult shrink(const SelectedKernel& kernel);

 private:
  StageResult verify(const FuzzCase& tried);
  Verifier verifier();
  std::string repeat_command(const std::string& file, const FuzzCase& failing,
                             const Settings& params = {}) const;
  /// Returns the command that repeats it from the file; empty if it could not be written.
  std::string save(const Shrinker& shrinker, StageResult& result) const;

  Session session_;
};

/// Writes NAME.kw, or NAME.2.kw and so on if a different file has that name. Returns the path.
std::string save_kernels(const std::string& folder, const std::string& name,
                         const std::function<std::string(const std::string& path)>& contents);

/// The known row for the device's architecture, or for --target.
Target target_of(const Json& device);

}  // namespace kw::cli

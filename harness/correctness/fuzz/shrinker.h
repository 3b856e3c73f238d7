#pragma once

#include <memory>
#include <set>
#include <string>

#include "harness/correctness/fuzz/fuzz_case.h"

namespace kw {

/// Makes a failing case smaller, for as long as it fails with a finding of the same kind.
class Shrinker {
 public:
  /// `failure` is what `verify` gave for `failing`. The kind to keep is that of its first finding.
  Shrinker(FuzzCase failing, StageResult failure, Verifier verify);

  /// Shrinks the graph, its shapes and the schedule. For a generated kernel only.
  void shrink_case();

  /// Shrinks the schedule, and those integer params of the kernel's file that change its
  /// specification and are not computed from others. Returns `given` with the smaller values.
  Settings shrink_params(const std::shared_ptr<const SourceFile>& file, Settings given);

  const FuzzCase& smallest() const { return smallest_; }
  const StageResult& failure() const { return failure_; }
  /// How often it has called `verify`.
  int runs() const { return runs_; }

 private:
  bool shrink_schedule();
  bool shrink_graph();
  bool try_graph(Graph graph);
  bool try_schedule(Settings schedule);
  bool try_case(FuzzCase candidate);

  FuzzCase smallest_;
  StageResult failure_;
  Verifier verify_;
  std::string kind_;
  std::set<std::string> tried_;
  int runs_ = 0;
  /// Runs that are left; one that times out costs many.
  int budget_ = 400;
};

}  // namespace kw

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/hardware/health/limits.h"
#include "harness/results/stage_result.h"

// From measurements to verdicts. Nothing here touches a device or a file.
namespace kw::health {

struct Node {
  std::vector<Gpu> gpus;
  bool is_virtual = false;
  /// For each check, the first entry that matches a GPU and has a figure counts.
  std::vector<ModelLimits> limits;
};

/// The entry that has this GPU's figure for the check, or null.
const ModelLimits* find_limits(const Node& node, const Gpu& gpu, Check check);

StageResult judge(const Node& node, Check check, const Measurement& measurement);

/// `pass`, `fail` or `skipped`. A check that does not apply to this node counts only if it was
/// asked for by name.
Status overall_status(std::span<const StageResult> results, bool were_named);

/// Gathers the limits that a node's own measurements would set: for each model, its slowest GPU's.
class Baseline {
 public:
  void add(const Node& node, Check check, const Measurement& measurement);

  const std::vector<ModelLimits>& models() const { return models_; }
  /// Why these should not be saved, if so.
  std::optional<std::string> flaw() const;

 private:
  std::vector<ModelLimits> models_;
  std::optional<std::string> flaw_;
};

}  // namespace kw::health

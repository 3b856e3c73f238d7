#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "harness/kernels/search_axis.h"
#include "support/settings.h"
#include "tools/kernels.h"

namespace kw::cli {

/// The values of --axis, for tuning.
class TuneAxes {
 public:
  /// Throws InputError for an axis that is neither a param nor a knob, that applies to none of the
  /// kernels, or that changes what one of them computes.
  TuneAxes(Files files, std::span<const SelectedKernel> kernels);

  /// Its file's params for a foreign kernel, and the knobs for a generated one.
  std::vector<SearchAxis> of(const SelectedKernel& kernel) const;

 private:
  bool declares(const std::string& file, const std::string& param) const;

  /// The params of each file.
  std::map<std::string, std::vector<std::string>> declared_;
  std::vector<SearchAxis> params_;
  std::vector<SearchAxis> knobs_;
};

}  // namespace kw::cli

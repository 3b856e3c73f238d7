#pragma once

#include <string>

#include "codegen/generate.h"
#include "harness/database/database.h"
#include "harness/results/stage_result.h"
#include "support/settings.h"

namespace kw {

/// A kernel as it is to be built, and what the tuning database had to do with that.
struct TunedKernel {
  Graph graph;
  CodegenOptions options;
  /// "used", "absent", "overridden" or "stale"; empty if there was no database.
  std::string state = {};
  /// The same as a sentence, with the reason.
  std::string note = {};
  /// Those of a foreign kernel's entry, which `graph` already has.
  Settings params = {};
};

/// The kernel with the entry's schedule or params. `set` holds the user's own params. Throws
/// InputError, with the reason, if the entry is stale.
TunedKernel apply_entry(const TuningEntry& entry, const Graph& graph, CodegenOptions options,
                        const std::string& set = {});

/// Applies the kernel's entry, unless `path` is empty, the entry is stale, or the user has given a
/// schedule or other params. Throws InputError if the database cannot be read.
TunedKernel look_up(const std::string& path, const Graph& graph, const CodegenOptions& options,
                    const std::string& set = {});

/// Adds the state and the note, if there are any.
void report_tuning(const TunedKernel& kernel, StageResult& result);

}  // namespace kw

#pragma once

#include <memory>

#include "ir/graph.h"
#include "support/settings.h"

namespace kw {

/// The `.kw` text that a foreign kernel came from; null for one that was built in C++.
std::shared_ptr<const SourceFile> source_of(const Graph& graph);

/// Parses `file` again for the kernel of that name. Throws InputError if the params do not suit it.
Graph with_params(const std::shared_ptr<const SourceFile>& file, const std::string& kernel,
                  const Settings& params);

}  // namespace kw

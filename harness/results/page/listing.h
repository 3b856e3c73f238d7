#pragma once

#include <span>

#include "harness/results/page/entries.h"
#include "harness/results/page/markup.h"

namespace kw::page {

/// The round mark that ties one of the findings to its lines.
Markup finding_mark(std::span<const Finding> findings, std::size_t position);

/// A result's `excerpts`, with a mark on each line that one of the findings names.
Markup source_listing(std::span<const Json> excerpts, std::span<const Finding> findings);

Markup diff_listing(std::string_view diff);

Markup text_listing(std::string_view caption, std::string_view text);

}  // namespace kw::page

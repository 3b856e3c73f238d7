#pragma once

#include <string>

#include "harness/results/page/entries.h"

namespace kw::page {

/// One page that needs no other file and has no script. The same results give the same bytes.
std::string to_html(const Entries& entries);

}  // namespace kw::page

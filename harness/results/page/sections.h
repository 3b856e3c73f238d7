#pragma once

#include "harness/results/page/cards.h"

// What the page shows of each stage. Each takes all the results of its stage.
namespace kw::page {

Markup verify_section(const Entries& entries, const Cards& cards);
Markup fuzz_section(const Entries& entries, const Cards& cards);
Markup compile_section(const Entries& entries, const Cards& cards);
Markup golden_section(const Entries& entries, const Cards& cards);
Markup compare_section(const Entries& entries, const Cards& cards);
Markup health_section(const Entries& entries, const Cards& cards);
Markup bench_section(const Entries& entries, const Cards& cards);
Markup tune_section(const Entries& entries, const Cards& cards);
Markup profile_section(const Entries& entries, const Cards& cards);
/// For any other stage: its first short keys become the columns.
Markup other_section(const Entries& entries, const Cards& cards);

}  // namespace kw::page

#pragma once

#include <array>
#include <string>
#include <string_view>

#include "harness/results/page/entries.h"

namespace kw::page {

/// A status as people read it.
struct Verdict {
  Status status;
  /// For one result. It is also a class of `page.css`.
  std::string_view label;
  /// After a count.
  std::string_view counted;
};

/// The gravest first. What was only compiled, emitted or run must not read as a pass.
inline constexpr auto kVerdicts =
    std::to_array<Verdict>({{Status::fail, "fail", "failed"},
                            {Status::inconclusive, "inconclusive", "inconclusive"},
                            {Status::skipped, "skipped", "skipped"},
                            {Status::pass, "pass", "passed"},
                            {Status::pass, "compiled", "compiled"},
                            {Status::pass, "unchecked", "unchecked"}});

const Verdict& verdict_of(const Entry& entry);

std::size_t count_of(const Entries& entries, const Verdict& verdict);

/// Such as "2 failed, 40 passed".
std::string tally_text(const Entries& entries);

/// "on a GPU", "on the emulator" or "not run".
std::string_view place_text(RanOn ran_on);

}  // namespace kw::page

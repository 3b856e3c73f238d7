#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/oracle/reference/dense.h"

namespace kw::reference {

/// `top_k_values`: the k-th largest of the terms' lower ends is the lower end of the k-th largest.
void top_values(const Dense& terms, const Dense& out);

/// `top_k_indices`. A range runs from the first term that can have the rank to the last.
void top_indices(const Dense& terms, bool any_ties, const Dense& out);

enum class RankVerdict : std::uint8_t {
  right,
  /// It may be, but the values at this rank are known too loosely for that to say much.
  undecided,
  wrong,
};

/// Judges `got`, k indices for each row, by relation: each is right if its term can have its rank,
/// and it is not there twice.
std::vector<RankVerdict> judge_top_indices(const Dense& terms, bool any_ties,
                                           std::span<const std::int64_t> got);

}  // namespace kw::reference

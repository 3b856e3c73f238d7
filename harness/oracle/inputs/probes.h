#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "harness/oracle/inputs/rows.h"
#include "harness/oracle/reference/host_tensor.h"

namespace kw {

/// Which elements of a row a probe at position p takes.
enum class Reach : std::uint8_t {
  point,
  /// p and the last.
  point_and_end,
  before,
  /// From p to the end.
  onward,
  /// From p on, for a quarter of the row.
  gap,
};

/// Values are converted as `cast` does, so an infinity stands for an integer type's end.
struct Pattern {
  double value = 0;
  Reach reach = Reach::point;
  /// The rest of the row, if that is not left as it was.
  std::optional<double> background = {};
};

/// Each pattern at each position, one to a row. What does not fit the rows takes more rounds.
struct Probes {
  Rows rows;
  std::vector<std::int64_t> positions;
  std::vector<Pattern> patterns;
  /// Rows of one value, which come first.
  std::vector<double> constants = {};
  /// Each probe goes to all carriers at once, and not to one of them.
  bool in_every_carrier = false;

  std::int64_t count() const { return std::ssize(constants) + positions.size() * patterns.size(); }
};

/// Writes one round's probes over `inputs`. Of the rows left over, two in three get a pattern at
/// some other position; the third stays clean, so that a value which leaks into it shows.
void plant(const Probes& probes, int round, std::uint64_t seed, std::span<HostTensor> inputs);

/// Replaces about two elements in three with one of `values`, which have the tensor's dtype.
void sprinkle(HostTensor& tensor, std::span<const Scalar> values, std::uint64_t seed);

void fill_uniform(HostTensor& tensor, Scalar value);

}  // namespace kw

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/oracle/inputs/numbers.h"
#include "harness/oracle/reference/host_tensor.h"

namespace kw {

/// The values that a contract lets one element have.
class AllowedValues {
 public:
  AllowedValues(DType dtype, const Contract& contract);

  bool is_everything() const { return is_everything_; }
  bool contains(Scalar value) const;
  /// Whether that part of the storage lies within the range. Much faster than `contains` on each.
  bool range_holds(const HostTensor& tensor, std::int64_t first, std::int64_t end) const;
  /// The ends of the range; `also` may lie outside them.
  Scalar lowest() const { return scalar_at(dtype_, lowest_); }
  Scalar highest() const { return scalar_at(dtype_, highest_); }

  /// `value` if it is allowed. Otherwise one that serves the same purpose: an end of the range for
  /// an outlier, a round number for a whole one, and an ordinary one for the rest.
  Scalar substitute(Scalar value, std::uint64_t random) const;

 private:
  AnyValue ordinary(bool round, std::uint64_t random) const;

  DType dtype_;
  bool is_everything_;
  /// Ordinals.
  std::uint64_t lowest_;
  std::uint64_t highest_;
  std::vector<Scalar> also_;
};

/// Changes as little of the tensor as it takes to keep the contract.
void conform(HostTensor& tensor, const Contract& contract, std::uint64_t seed);

/// How the tensor breaks the contract, in words; nothing if it keeps it.
std::optional<std::string> find_breach(const HostTensor& tensor, const Contract& contract);

}  // namespace kw

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "harness/oracle/reference/element_set.h"
#include "harness/oracle/reference/host_tensor.h"
#include "ir/program.h"

namespace kw {

/// An element that no legal kernel could have produced.
struct Mismatch {
  IntList index;
  Scalar got;
  /// The reference's value, rounded to the output's type.
  Scalar wanted;
  /// How far from `wanted` a legal result can lie.
  double bound = 0;
};

/// One output against the reference, on one set of inputs or, after `merge`, on several.
struct OutputComparison {
  static constexpr std::size_t kListedMismatches = 5;

  std::string name;
  std::int64_t elements = 0;
  std::int64_t mismatches = 0;
  /// Those with the lowest indices, in order.
  std::vector<Mismatch> first_mismatches;
  /// The largest error, as a share of what its bound allows: at most 1 unless there is a mismatch,
  /// and infinite for a wrong element whose bound is zero.
  double worst_ratio = 0;
  /// The elements whose bound is too wide to tell right from wrong: not zero, and at least 5% both
  /// of the output's RMS and of the element's own magnitude.
  ElementSet undecided;

  /// Adds the result for other inputs. An element stays undecided only if it is so in both.
  void merge(const OutputComparison& other);
};

/// Whether -0 is a wrong result where +0 is wanted. It never is with fast math.
enum class ZeroSigns : std::uint8_t { count, ignored };

/// Checks a kernel's `outputs` for `inputs`, both in the graph's order. `numerics.depth` of 0 means
/// unknown: any order of summation. Runs on every core; the result does not depend on how many.
std::vector<OutputComparison> compare_with_reference(const Graph& graph,
                                                     std::span<const HostTensor> inputs,
                                                     std::span<const HostTensor> outputs,
                                                     const Numerics& numerics, Dialect dialect,
                                                     ZeroSigns zero_signs = ZeroSigns::count);

/// The graph's outputs, computed in higher precision and rounded to their types.
std::vector<HostTensor> evaluate_reference(const Graph& graph, std::span<const HostTensor> inputs);

}  // namespace kw

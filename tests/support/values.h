#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <utility>
#include <vector>

#include "harness/oracle/reference/host_tensor.h"

namespace kw::test {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

inline double index_of(std::int64_t i) { return static_cast<double>(i); }

/// A tensor's elements in row-major order: a pattern that repeats, but for a few of them. Each is
/// converted to the tensor's dtype as `cast` does, so kInf stands for an integer type's largest.
class Values {
 public:
  Values(std::initializer_list<double> pattern) : pattern_(pattern) {}
  Values(std::vector<double> pattern) : pattern_(std::move(pattern)) {}
  static Values generate(std::int64_t count, const std::function<double(std::int64_t)>& element);

  Values& set(std::int64_t flat_index, double value);

  /// The pattern's length must divide the tensor's. Gaps in a strided tensor get all bits set.
  void write(HostTensor& tensor) const;

 private:
  std::vector<double> pattern_;
  std::vector<std::pair<std::int64_t, double>> exceptions_;
};

/// Any NaN equals any other, and -0 equals +0. `tolerance` is relative.
testing::AssertionResult holds(const HostTensor& tensor, const Values& wanted,
                               double tolerance = 0);

}  // namespace kw::test

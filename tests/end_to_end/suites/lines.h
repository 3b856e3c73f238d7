#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/device_test.h"

namespace kw::test {

/// The subjects of a LinesTest: f32 in every layout, and each of `others` in a few.
std::vector<std::string> line_subjects(const std::vector<DType>& others);

/// A reduction over axis 1 of [outer, length, inner], in layouts that lead to different schedules.
/// A line is the `length` elements that make one result.
class LinesTest : public DeviceTest {
 protected:
  /// Changes the elements of one line.
  using Setter = std::function<void(std::int64_t position, double value)>;
  struct Planted {
    Values input;
    /// Each line's seam.
    std::vector<double> seams;
  };

  void SetUp() override;

  DType dtype() const { return dtype_; }
  std::int64_t length() const { return length_; }

  /// The statements see the input as `x` and its dtype as `T`.
  TestKernel lines_kernel(const std::string& statements) const;

  /// Every line alike.
  Values along_lines(const std::function<double(std::int64_t position)>& element) const;

  /// Inputs of `background` in which `plant` has changed each line. Together they give it the ends
  /// of a line, and both sides of every place where a vector, warp or block can end.
  std::vector<Planted> at_every_seam(
      double background, const std::function<void(std::int64_t seam, const Setter&)>& plant) const;

 private:
  DType dtype_ = DType::f32;
  std::int64_t outer_ = 0;
  std::int64_t length_ = 0;
  std::int64_t inner_ = 0;
  std::string schedule_;
};

}  // namespace kw::test

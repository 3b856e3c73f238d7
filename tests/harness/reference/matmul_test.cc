// The bound of `matmul` against products that are computed here as kernels compute them.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <functional>

#include "harness/oracle/inputs/families.h"
#include "ir/float_formats.h"
#include "tests/harness/reference/example.h"
#include "tests/support/kernels.h"

namespace kw::test {
namespace {

/// Of one row and one column.
using Dot = std::function<double(const std::vector<double>& a, const std::vector<double>& b)>;

double truncated(double value, int bits, double beside) {
  if (beside == 0 || !std::isfinite(beside)) return value;
  const double unit = std::ldexp(1, std::ilogb(beside) + 1 - bits);
  return std::trunc(value / unit) * unit;
}

/// Groups of `group` products and the accumulator keep `bits` of the largest among them.
Dot tensor_core(int group, int bits, int operand_bits = 24) {
  return [=](const std::vector<double>& a, const std::vector<double>& b) {
    double sum = 0;
    for (std::size_t first = 0; first < a.size(); first += group) {
      std::vector<double> terms{sum};
      double largest = std::abs(sum);
      for (std::size_t k = first; k < first + group; ++k) {
        terms.push_back(truncated(a[k], operand_bits, a[k]) * truncated(b[k], operand_bits, b[k]));
        largest = std::max(largest, std::abs(terms.back()));
      }
      sum = 0;
      for (const double term : terms) sum += truncated(term, bits, largest);
      sum = static_cast<float>(truncated(sum, std::min(bits, 24), sum));
    }
    return sum;
  };
}

/// The first family on which the product leaves its bound; empty if there is none.
std::string failing_family(const std::string& dtype, int terms, const std::string& product,
                           Numerics numerics, const Dot& dot) {
  constexpr int kSide = 6;
  const Graph graph =
      parse_kernel("kernel k(a: " + dtype + "[6, " + std::to_string(terms) + "], b: " + dtype +
                   "[" + std::to_string(terms) + ", 6]) {\ny = " + product + "\nreturn y\n}");
  numerics.foreign = true;
  std::vector<HostTensor> inputs = allocate_inputs(graph);
  std::vector<HostTensor> outputs = allocate_outputs(graph);
  for (const InputFamily& family : input_families(graph)) {
    for (int round = 0; round < std::min(family.rounds, 3); ++round) {
      family.fill(inputs, round, 1);
      for (int i = 0; i < kSide * kSide; ++i) {
        std::vector<double> row;
        std::vector<double> column;
        for (int k = 0; k < terms; ++k) {
          row.push_back(inputs[0].stored(i / kSide * terms + k).to_double());
          column.push_back(inputs[1].stored(k * kSide + i % kSide).to_double());
        }
        outputs[0].set(i, Scalar::from_double(outputs[0].dtype(), dot(row, column)));
      }
      if (compare_with_reference(graph, inputs, outputs, numerics, Dialect::cuda)[0].mismatches !=
          0)
        return family.name;
    }
  }
  return "";
}

TEST(MatmulBound, AdmitsTensorCores) {
  for (const std::string dtype : {"f16", "bf16"}) {
    EXPECT_EQ(failing_family(dtype, 4096, "matmul(a, b)", {}, tensor_core(16, 26)), "");
    EXPECT_EQ(
        failing_family(dtype, 64, "matmul(cast(a, f32), cast(b, f32))", {}, tensor_core(4, 24)),
        "");
  }
}

TEST(MatmulBound, ShowsOneDroppedTerm) {
  for (const std::string dtype : {"f16", "bf16", "f32"}) {
    const auto without_one = [](std::vector<double> a, const std::vector<double>& b) {
      a[2777] = 0;
      return tensor_core(16, 48)(a, b);
    };
    const std::string family = failing_family(dtype, 4096, "matmul(a, b)", {}, without_one);
    EXPECT_TRUE(family == "random" || family == "whole numbers") << dtype << ": " << family;
  }
}

TEST(MatmulBound, ShowsAnAccumulatorOfHalves) {
  const auto in_halves = [](const std::vector<double>& a, const std::vector<double>& b) {
    double sum = 0;
    for (std::size_t k = 0; k < a.size(); ++k) {
      sum += a[k] * b[k];
      if (k % 16 == 15) sum = round_to(DType::f16, sum);
    }
    return sum;
  };
  for (const int terms : {64, 4096})
    EXPECT_NE(failing_family("f16", terms, "matmul(a, b)", {}, in_halves), "");
  EXPECT_EQ(failing_family("f16", 64, "matmul(a, b)", {.accumulator = DType::f16}, in_halves), "");
}

TEST(MatmulBound, AdmitsShortOperandsAndSumsOnlyIfAssumed) {
  EXPECT_NE(failing_family("f32", 4096, "matmul(a, b)", {}, tensor_core(8, 26, 11)), "");
  EXPECT_EQ(failing_family("f32", 256, "matmul(a, b)", {.operands = OperandPrecision::tf32},
                           tensor_core(8, 26, 11)),
            "");
  const std::string product = "matmul(cast(a, f32), cast(b, f32))";
  EXPECT_NE(failing_family("f8e4m3", 256, product, {}, tensor_core(32, 14)), "");
  EXPECT_EQ(failing_family("f8e4m3", 256, product, {.accumulator_bits = 14}, tensor_core(32, 14)),
            "");
}

TEST(MatmulBound, KnowsWhereInfinitiesMeet) {
  const Example example("a: f32[3, 2], b: f32[2, 2]", "matmul(a, b)",
                        {{kInf, 1, kInf, -kInf, 1, 2}, {0, 2, 3, 4}});
  EXPECT_TRUE(example.admits({kNan, kInf, kNan, kNan, 6, 10}));
  EXPECT_FALSE(example.admits({3, kInf, kNan, kNan, 6, 10}));
  EXPECT_FALSE(example.admits({kNan, kNan, kNan, kNan, 6, 10}));
}

}  // namespace
}  // namespace kw::test

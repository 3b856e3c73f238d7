#include "tests/end_to_end/accuracy/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "harness/oracle/inputs/families.h"
#include "harness/oracle/inputs/recipe.h"
#include "harness/oracle/inputs/special_values.h"
#include "harness/oracle/reference/reference.h"
#include "ir/dtype.h"

namespace kw::test {
namespace {

/// The first operand goes through its type in order, with random low bits where it must skip some.
/// The others are random. Where there is room, the last elements pair off the special values.
void fill_operand(HostTensor& tensor, std::size_t operand) {
  const int width = size_of(tensor.dtype());
  const std::uint64_t patterns = std::uint64_t{1} << 8 * width;
  const std::uint64_t count = tensor.size();
  const std::uint64_t step = std::max<std::uint64_t>(patterns / count, 1);
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::uint64_t random = derive_seed(operand, i);
    const std::uint64_t bits = operand == 0 ? i * step + (random & (step - 1)) : random;
    std::memcpy(&tensor.bytes()[i * width], &bits, width);
  }
  if (patterns == count) return;
  std::vector<Scalar> special = range_ends(tensor.dtype());
  std::ranges::copy(special_values(tensor.dtype()), std::back_inserter(special));
  const std::size_t kinds = special.size();
  for (std::size_t i = 0; i < kinds * kinds; ++i) {
    tensor.set(count - 1 - i, special[operand == 0 ? i % kinds : i / kinds]);
  }
}

/// The most representable values between two floats that are not NaN.
template <class Bits>
std::int64_t worst_ulps(const HostTensor& got, const HostTensor& wanted) {
  constexpr std::int64_t kMagnitude = static_cast<Bits>(-1) >> 1;
  const auto largest = static_cast<std::int64_t>(Scalar::from_double(got.dtype(), kInf).bits);
  const auto rank = [](Bits bits) { return bits > kMagnitude ? -(bits & kMagnitude) : bits; };
  const Bits* a = got.data<Bits>();
  const Bits* b = wanted.data<Bits>();
  const std::int64_t count = got.size();
  std::int64_t worst = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    if ((a[i] & kMagnitude) > largest || (b[i] & kMagnitude) > largest) continue;
    worst = std::max<std::int64_t>(worst, std::abs(rank(a[i]) - rank(b[i])));
  }
  return worst;
}

std::string error_text(const HostTensor& got, const HostTensor& wanted) {
  if (!is_float(got.dtype())) {
    return std::ranges::equal(got.bytes(), wanted.bytes()) ? "exact" : "not exact";
  }
  const int width = size_of(got.dtype());
  return fmt::format("{} ulps", width == 1   ? worst_ulps<std::uint8_t>(got, wanted)
                                : width == 2 ? worst_ulps<std::uint16_t>(got, wanted)
                                             : worst_ulps<std::uint32_t>(got, wanted));
}

}  // namespace

void sweep(std::string_view label, const TestKernel& kernel) {
  const Program& program = kernel.program();
  std::vector<HostTensor> inputs = allocate_inputs(kernel.graph());
  for (std::size_t i = 0; i < inputs.size(); ++i) fill_operand(inputs[i], i);
  const std::vector<HostTensor> got = kernel.run(inputs);
  const std::vector<HostTensor> wanted = evaluate_reference(kernel.graph(), inputs);
  const std::vector<OutputComparison> outputs =
      compare_with_reference(kernel.graph(), inputs, got, program.numerics, program.target.dialect);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    fmt::print("{:<24} {:<16} worst {}, {:.2f} of its bound\n", label, outputs[i].name,
               error_text(got[i], wanted[i]), outputs[i].worst_ratio);
    for (const Mismatch& wrong : outputs[i].first_mismatches) {
      ADD_FAILURE() << fmt::format("{} of {}: got {}, wanted {}, bound {}; one of {}",
                                   outputs[i].name, to_string(inputs[0].get(wrong.index[0])),
                                   to_string(wrong.got), to_string(wrong.wanted), wrong.bound,
                                   outputs[i].mismatches);
    }
  }
}

}  // namespace kw::test

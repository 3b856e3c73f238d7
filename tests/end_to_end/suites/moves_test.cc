// The ops that only move elements keep every bit of every narrow float.

#include <fmt/core.h>

#include <cmath>

#include "ir/dtype.h"
#include "tests/support/device_test.h"

namespace kw::test {
namespace {

// Each result is `x` again, by another way.
constexpr const char* kMoves = R"(
kernel moves(x: {0}[N, 16]) {{
  rows = iota([N])
  odd = iota([1, 16], 1) % 2 == 1
  flipped = slice(x, 0, step=-1)
  zeros = full([N, 16], 0, {0})
  viewed = slice(flipped, 0, step=-1)
  same = cast(x, {0})
  taken = take(flipped, N - 1 - rows, 0)
  joined = concat([slice(x, 1, stop=3), slice(x, 1, start=3)], 1)
  padded = slice(pad(x, [0, 1], [0, 0]), 1, start=1)
  chosen = where(odd, where(odd, x, zeros), where(odd, zeros, x))
  put = index_set(zeros, N - 1 - rows, flipped, 0)
  bits = bitcast(x, {1})
  back = bitcast(bits, {0})
  return viewed, same, taken, joined, padded, chosen, put, bits, back
}})";

using Moves = DeviceTest;

TEST_P(Moves, KeepEveryBit) {
  const DType dtype = *parse_dtype(subject());
  const std::int64_t count = std::int64_t{1} << 8 * size_of(dtype);
  const std::string bits = size_of(dtype) == 1 ? "i8" : "u16";
  const TestKernel kernel(parse_kernel(fmt::format("param N = {}", count / 16) +
                                       fmt::format(fmt::runtime(kMoves), subject(), bits)),
                          device());
  std::vector<HostTensor> inputs;
  HostTensor& x = inputs.emplace_back(TensorType{dtype, {count / 16, 16}});
  for (std::int64_t i = 0; i < count; ++i) x.set(i, {dtype, static_cast<std::uint64_t>(i)});
  const std::vector<HostTensor> outputs = kernel.run(inputs);
  for (std::size_t o = 0; o < outputs.size(); ++o) {
    EXPECT_TRUE(std::ranges::equal(outputs[o].bytes(), x.bytes()))
        << kernel.graph().outputs[o].name;
  }
  EXPECT_TRUE(kernel.agrees_with_reference(inputs));
}

INSTANTIATE_TEST_SUITE_P(, Moves,
                         testing::ValuesIn(on_each_device({"f8e4m3", "f8e5m2", "f8e4m3fnuz",
                                                           "f8e5m2fnuz", "f8e8m0", "f16", "bf16"})),
                         testing::PrintToStringParamName());

using Infinities = DeviceTest;

TEST_P(Infinities, OfFp8SaturateOnlyInACast) {
  const TestKernel kernel(parse_kernel(R"(kernel k(x: f8e5m2[2], bits: u8[2], wide: f32[2]) {
    padded = pad(x, [1], [0], value=-inf)
    read = cast(bitcast(bits, f8e5m2), f32)
    narrowed = cast(wide, f8e5m2)
    literal = cast(inf, f8e5m2)
    return padded, read, narrowed, literal
  })"),
                          device());
  const std::vector<Values> inputs = {{INFINITY, 1}, {0x7c, 0xfc}, {INFINITY, -INFINITY}};
  EXPECT_TRUE(kernel.gives(
      inputs, {{-INFINITY, INFINITY, 1}, {INFINITY, -INFINITY}, {57344, -57344}, {57344}}));
  EXPECT_TRUE(kernel.agrees_with_reference(kernel.make_inputs(inputs)));
}

INSTANTIATE_TEST_SUITE_P(, Infinities, testing::ValuesIn(on_each_device({"f8e5m2"})),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test

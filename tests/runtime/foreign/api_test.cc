#include <gmock/gmock.h>
#include <kernwright/kernwright.h>

namespace kw {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Kernel specification() {
  Builder builder("scaled_sum");
  builder.output("y", sum(builder.input("x", DType::i32, {64}) * 3));
  return builder.build();
}

ForeignCode code(ForeignArgument factor) {
  return {
      .path = "nowhere/sum.cu",
      .contents = R"(
            template <class T> __global__ void scale(const T* x, T* scaled, T factor) {
              scaled[threadIdx.x] = factor * x[threadIdx.x];
            }
            __global__ void add(const int* scaled, unsigned long long* y) {
              atomicAdd(y, (WIDE)scaled[threadIdx.x]);
            })",
      .defines = {{"WIDE", "long long"}},
      .scratch = {{"scaled", {DType::i32, {64}}}},
      .fills = {{"y", 0}},
      .launches = {{.kernel = "scale<int>",
                    .arguments = {"x", "scaled", std::move(factor)},
                    .grid = {1},
                    .block = {64}},
                   {.kernel = "add", .arguments = {"scaled", "y"}, .grid = {1}, .block = {64}}}};
}

TEST(ForeignApi, VerifiesSourceInMemory) {
  const Result right = verify(implement(specification(), code(3)), {.device = "emulator"});
  EXPECT_TRUE(right.passed()) << to_string(right);
  const Kernel wrong = implement(specification(), code(TypedNumber{DType::i32, 4}));
  EXPECT_TRUE(is_foreign(wrong));
  EXPECT_EQ(verify(wrong, {.device = "emulator"}).status, Status::fail);
  EXPECT_TRUE(verify(specification_of(wrong), {.device = "emulator"}).passed());
}

TEST(ForeignApi, FillsBeforeEveryLaunch) {
  const Device device = Device::open("emulator");
  const Executable executable = Executable::compile(implement(specification(), code(3)), device);
  const std::vector<std::int32_t> twos(64, 2);
  const DeviceBuffer x = device.upload(twos.data(), twos.size() * sizeof(std::int32_t));
  const DeviceBuffer y = device.allocate(sizeof(std::int64_t));
  executable.launch({x.data(), y.data()});
  executable.launch({x.data(), y.data()});
  std::int64_t sum = 0;
  y.download(&sum, sizeof sum);
  EXPECT_EQ(sum, 384);
}

TEST(ForeignApi, MistakesThrow) {
  EXPECT_THAT([] { implement(specification(), code("x) grid=[9")); },
              ThrowsMessage<InputError>(HasSubstr("name")));
  EXPECT_THAT([] { verify(implement(specification(), code(3.0)), {.device = "emulator"}); },
              ThrowsMessage<InputError>(HasSubstr("is int, but was given the scalar f64(3.0)")));
}

}  // namespace
}  // namespace kw

#include <cstring>
#include <map>

#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

class Call : public ToolTest {
 protected:
  Outcome verify(const std::string& flags = "") const {
    return tool("verify call.kw --device emulator " + flags);
  }
};

TEST_F(Call, TheHostFunctionsOwnDispatchIsVerified) {
  std::string source = read_file("examples/call/scale.cu");
  write("call.kw", read_file("examples/call/scale.kw"));
  write("scale.cu", source);
  const Outcome right = verify("--quick --axis 'n=[1000,1001]' --axis 'A=[4,16]'");
  EXPECT_EQ(right.status, 0) << right.out << right.err;

  write("scale.cu", source.erase(source.find(" && aligned"), std::strlen(" && aligned")));
  EXPECT_EQ(verify("--quick").status, 0);
  const Outcome wrong = verify("--quick --set A=4");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.out, HasSubstr("misaligned"));
  EXPECT_THAT(wrong.out, HasSubstr("scale.cu:7"));
}

TEST_F(Call, ItMayFillAllocateAndFail) {
  write("call.kw", R"(param mode = 0
kernel total(x: i32[64], base: i32) {
  y = cast(sum(x), i32) + base
  return y
}
implement total from "total.cu" {
  call total({x, i32(64)}, base, stream, y, i32(mode))
})");
  write("total.cu", R"(
struct View { const unsigned* data; size_t count; };
__global__ void pairs(View x, unsigned* partial, bool racy) {
  partial[racy ? 0 : blockIdx.x] = x.data[2 * blockIdx.x] + x.data[2 * blockIdx.x + 1];
}
__global__ void finish(const unsigned* partial, int base, unsigned* y) {
  atomicAdd(y, partial[threadIdx.x] + (threadIdx.x == 0 ? base : 0));
}
cudaError_t total(View x, int base, cudaStream_t stream, unsigned* y, int mode) {
  if (mode == 3) return cudaErrorNotSupported;
  unsigned* partial = nullptr;
  cudaMallocAsync(&partial, x.count * 2, stream);
  if (mode != 1) cudaMemsetAsync(y, 0, 4, stream);
  pairs<<<x.count / 2, 1, 0, stream>>>(x, partial, mode == 2);
  finish<<<1, mode == 4 ? 2048 : 32, 0, stream>>>(partial, base, y);
  return cudaFreeAsync(partial, stream);
})");
  const Outcome right = verify("--quick");
  EXPECT_EQ(right.status, 0) << right.out << right.err;
  for (const auto& [mode, finding] :
       std::map<std::string, std::string>{{"1", "uninitialized_read"},
                                          {"2", "race: offset 0 of buffer"},
                                          {"3", "operation not supported"},
                                          {"4", "was refused"}}) {
    const Outcome wrong = verify("--quick --set mode=" + mode);
    EXPECT_EQ(wrong.status, 1) << mode;
    EXPECT_THAT(wrong.out, HasSubstr(finding));
  }
}

TEST_F(Call, AMistakeInItIsBadInput) {
  const auto implement = [&](const std::string& statements) {
    write("call.kw",
          "kernel k(x: f32[4]) {\n y = x + 1\n return y\n}\nimplement k from \"k.cu\" {\n" +
              statements + "\n}\n");
  };
  write("k.cu", "void add(const float* x, float* y) {}\n");
  implement("call add(x, y)\nlaunch add(x, y) grid=[1] block=[1]");
  expect_bad_input("verify call.kw", "either 'launch' or 'call'");
  implement("call add(x, y, stream)");
  expect_bad_input("verify call.kw --device emulator", "too many arguments");
}

}  // namespace
}  // namespace kw::test

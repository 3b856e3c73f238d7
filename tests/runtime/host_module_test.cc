#include "runtime/launch/host_module.h"

#include "runtime/compile/object_jit.h"
#include "runtime/launch/host_abi.h"
#include "tests/runtime/test_support.h"

namespace kw {
namespace {

/// A host module on a table that logs its calls.
struct Host {
  explicit Host(const Program& program, const std::string& kernel)
      : object(host_module_object(program),
               std::vector<JitSymbol>{
                   {std::string(kHostTableSymbol), &table},
                   {std::string(kHostKernelPrefix) + kernel, static_cast<void*>(&handle)}}) {}

  int run(const std::vector<void*>& buffers) {
    return reinterpret_cast<HostEntry*>(object.find(kHostEntrySymbol))(buffers.data(),
                                                                       buffers.size(), &stream);
  }

  static int launch(void* context, void* kernel, const HostLaunchShape* shape, void** arguments,
                    void* stream) {
    Host& host = *static_cast<Host*>(context);
    EXPECT_EQ(kernel, host.handle);
    EXPECT_EQ(stream, &host.stream);
    host.calls.push_back(std::string("launch ") + *static_cast<char**>(arguments[0]));
    host.shape = *shape;
    return host.status;
  }

  static int fill(void* context, void* to, std::uint64_t bits, std::uint32_t element_bytes,
                  std::uint64_t count, void*) {
    Host& host = *static_cast<Host*>(context);
    host.calls.push_back(std::string("fill ") + static_cast<char*>(to) + " " +
                         std::to_string(bits) + " " + std::to_string(element_bytes) + " " +
                         std::to_string(count));
    return host.status;
  }

  int stream = 0;
  int status = 0;
  std::vector<std::string> calls;
  HostLaunchShape shape = {};
  void* handle = &calls;
  HostTable table = {this, launch, fill};
  JitObject object;
};

char first[] = "first";
char second[] = "second";

TEST(HostModule, FillsAndThenLaunchesInOrder) {
  Program program = scale_program({});
  program.buffers[1] = {
      "y", BufferRole::output, DType::i64, 5'000'000'000, 16, Scalar::from_int(DType::i64, -1)};
  Host host(program, "scale");
  EXPECT_EQ(host.run({first, second, second}), 0);
  EXPECT_THAT(host.calls, testing::ElementsAre("fill second 18446744073709551615 8 5000000000",
                                               "launch first", "launch second"));
}

TEST(HostModule, PassesTheWholeShape) {
  Program program = scale_program({});
  program.launches = {{"k",
                       {BufferArgument{0}},
                       {4'000'000'000, 2, 3},
                       {4, 5, 6},
                       {7, 8, 9},
                       10,
                       Dependence::overlapped}};
  Host host(program, "k");
  host.run({first, second, second});
  EXPECT_THAT(host.shape.grid, testing::ElementsAre(4'000'000'000, 2, 3));
  EXPECT_THAT(host.shape.block, testing::ElementsAre(4, 5, 6));
  EXPECT_THAT(host.shape.cluster, testing::ElementsAre(7, 8, 9));
  EXPECT_EQ(host.shape.dynamic_shared_bytes, 10);
  EXPECT_EQ(host.shape.overlapped, 1);
}

TEST(HostModule, StopsAtAWrongCountOrTheFirstFailure) {
  Host host(scale_program({}), "scale");
  EXPECT_EQ(host.run({first}), kHostWrongCount);
  host.status = 7;
  EXPECT_EQ(host.run({first, second, second}), 7);
  EXPECT_THAT(host.calls, testing::ElementsAre("launch first"));
}

TEST(HostModule, AKernelsNameStaysText) {
  const std::string name = "finish<float, 4> \"{x}\"\\\n";
  Program program = scale_program({});
  program.launches = {{name, {BufferArgument{1}}}};
  Host host(program, name);
  EXPECT_EQ(host.run({first, second, second}), 0);
  EXPECT_THAT(host.calls, testing::ElementsAre("launch second"));
}

TEST(HostModule, ACachedObjectBindsToEachTable) {
  const ScopedCache cache;
  Host one(scale_program({}), "scale");
  Host other(scale_program({}), "scale");
  EXPECT_EQ(cache.entries().size(), 1);
  other.run({first, second, second});
  EXPECT_EQ(one.calls.size(), 0);
  EXPECT_EQ(other.calls.size(), 2);
}

TEST(JitObject, NamesAMissingSymbolAndStaysUsable) {
  EXPECT_ERROR(InternalError, Host(scale_program({}), "other"), "kw_kernel_scale");
  EXPECT_ERROR(InternalError, JitObject("not an object", {}), "cannot link");
  EXPECT_EQ(Host(scale_program({}), "scale").object.find("absent"), nullptr);
}

}  // namespace
}  // namespace kw

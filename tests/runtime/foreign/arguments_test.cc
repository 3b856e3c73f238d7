// Structures, pointers into buffers, results within buffers, and the kinds of launch.

#include <kernwright/kernwright.h>

#include "tests/runtime/foreign/foreign_test.h"

namespace kw::test {
namespace {

class Arguments : public ForeignTest {
 protected:
  Outcome run_twice(const std::string& source, const std::string& statements) const {
    write_twice(source, statements);
    return verify();
  }
};

TEST_F(Arguments, EachKindPassesAndPrintsBack) {
  const std::string file = R"("$KW_KERNELS"/launches.kw)";
  EXPECT_THAT(tool("verify --quick --device emulator " + file), Ends(0, "PASS aligned"));
  for (const Kernel& kernel : load_kernels(KW_KERNELS "/launches.kw")) {
    EXPECT_EQ(to_string(parse_kernels(to_string(kernel)).at(0)), to_string(kernel));
  }
}

TEST_F(Arguments, GeneratedCodeMovesElementsInPlaceThroughScratch) {
  write("k.kw", R"(kernel k(p: i32[40, 40], q: i32[700], r: i32[40, 40]) {
    a = p + transpose(p)
    b = slice(q, 0, step=-1)
    c = r - slice(r, 0, stop=1)
    return a into p, b into q, c into r
  })");
  EXPECT_THAT(verify(), Ends(0, "PASS"));
}

TEST_F(Arguments, ForeignCodeMayWriteIntoAViewButNotBetweenItsElements) {
  const auto with_body = [&](const std::string& body) {
    write("k.cu", "__global__ void k(int* x) { int* p = x + 1 + 3 * threadIdx.x; " + body + " }");
    write("k.kw",
          "kernel k(x: i32[32] strides=[3] offset=1) {\n y = -x\n return y into x\n}\n"
          "implement k from \"k.cu\" {\n launch k(x) grid=[1] block=[32]\n}");
    return verify();
  };
  EXPECT_THAT(with_body("*p = -*p;"), Ends(0, "PASS"));
  EXPECT_THAT(verify("--generated"), Ends(2, "generated code cannot write 'y' into 'x'"));
  EXPECT_THAT(with_body("if (threadIdx.x != 9) *p = -*p;"), Ends(1, "y[9]"));
  EXPECT_THAT(with_body("*p = -*p; p[-1] = 0;"), Ends(1, "element 0 of the storage of 'x'"));
}

TEST_F(Arguments, AResultThatIsPartlyLeftOutFails) {
  EXPECT_THAT(run_twice(kTwice,
                        "buffer b: f32[33]\nresult y from b offset=1\n"
                        "launch k(x, b) grid=[1] block=[32]"),
              Ends(1, "y[31]"));
}

TEST_F(Arguments, OnlyACooperativeGridMaySynchronise) {
  const std::string source = R"(#include <cooperative_groups.h>
    __global__ void k(const float* x, float* y) {
      cooperative_groups::this_grid().sync();
      y[threadIdx.x] = 2 * x[threadIdx.x];
    })";
  EXPECT_THAT(run_twice(source, kLaunch), Ends(1, "add cooperative=true"));
  EXPECT_THAT(run_twice(source, std::string(kLaunch) + " cooperative=true"), Ends(0, "PASS"));
}

TEST_F(Arguments, MistakesAreRefused) {
  const std::string launch = "\nlaunch k(x, b) grid=[1] block=[32]";
  const std::pair<std::string, std::string> cases[] = {
      {"launch k(x + 33, y) grid=[1] block=[32]", "an offset into 'x' must be from 0 to 32"},
      {"launch k(x - 1, y) grid=[1] block=[32]", "before its buffer"},
      {"launch k(x, y) grid=[1] block=[32] overlap=1", "'overlap' is true or false"},
      {"launch k(x, y) grid=[265] block=[1024] cooperative=true", "holds at most 264"},
      {"buffer b: f32[32]\nresult y from b offset=1" + launch, "reach past its 32"},
      {"buffer b: i32[32]\nresult y from b" + launch, "one is f32 and the other i32"},
      {"buffer b: f32[32]\nresult x from b" + launch, "unknown output 'x'"},
      {"buffer b: f32[32]\nresult y from b\n" + std::string(kLaunch), "'y' comes from 'b'"},
      {"result y from y\n" + std::string(kLaunch), "its own buffer"},
      {"assume atol=-1\n" + std::string(kLaunch), "atol must be at least 0"},
      {"assume ties=last\n" + std::string(kLaunch), "expected 'first' or 'any'"},
  };
  for (const auto& [statements, message] : cases) {
    EXPECT_THAT(run_twice(kTwice, statements), Ends(2, message));
  }
}

TEST_F(Arguments, AreTheSameFromCpp) {
  Builder builder("tail");
  builder.output("y", slice(builder.input("x", DType::i32, {5}), 0, {.start = 3}) * 7);
  const Kernel kernel = implement(
      builder.build(),
      {.path = "tail.cu",
       .contents = "struct In { const int* x; int factor; };\n"
                   "__global__ void k(In in, int* to) {\n"
                   "  to[threadIdx.x] = in.factor * in.x[threadIdx.x];\n}",
       .assume = {.any_ties = true, .exact_casts = true, .rtol = 1e-3, .atol = 0.5},
       .scratch = {{"b", {DType::i32, {3}}}},
       .launches = {{.kernel = "k",
                     .arguments = {ForeignStruct{{BufferOffset{"x", 3}, 7}}, BufferOffset{"b", 1}},
                     .grid = {1},
                     .block = {2},
                     .overlap = true,
                     .cooperative = true}},
       .results = {{"y", "b", 1}}});
  EXPECT_THAT(to_string(kernel), testing::HasSubstr(R"(
  assume ties=any casts=exact rtol=0.001 atol=0.5
  buffer b: i32[3]
  result y from b offset=1
  launch "k"({x + 3, i32(7)}, b + 1) grid=[1] block=[2] overlap=true cooperative=true
)"));
  const Device device = Device::open("emulator");
  const std::array<std::int32_t, 5> values = {1, 2, 3, 4, 5};
  const DeviceBuffer x = device.upload(values.data(), sizeof values);
  std::array<std::int32_t, 2> got{};
  const DeviceBuffer y = device.allocate(sizeof got);
  Executable::compile(kernel, device).launch({x.data(), y.data()});
  y.download(got.data(), sizeof got);
  EXPECT_THAT(got, testing::ElementsAre(28, 35));
}

}  // namespace
}  // namespace kw::test

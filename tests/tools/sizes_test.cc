#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

class SizedTool : public ToolTest {
 protected:
  /// `body` computes `total` from the `n` floats at `row`.
  void write_foreign_sum(const std::string& body) const {
    write("sum.cu",
          "__global__ void sum(float* y, const float* x, int n) {\n"
          "  const float* row = x + (long long)blockIdx.x * n;\n  float total = 0;\n" +
              body + "\n  y[blockIdx.x] = total;\n}\n");
    write("s.kw",
          "size rows = 4 range=[1, 20]\nsize n = 16 range=[1, 200]\n"
          "kernel k(x: f32[rows, n]) {\n  y = sum(x, axis=1)\n  return y\n}\n"
          "implement k from \"sum.cu\" {\n  launch sum(y, x, i32(n)) grid=[rows] block=[1]\n}\n");
  }

  void expect(const std::string& arguments, int status, const std::string& text) const {
    const Outcome outcome = tool(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out + outcome.err, testing::HasSubstr(text));
  }
};

TEST_F(SizedTool, VerifyShrinksToTheSmallestSizesThatFail) {
  write_foreign_sum("for (int i = n > 3 * 7 * 7 && blockIdx.x > 0; i < n; ++i) total += row[i];");
  expect("verify s.kw --device emulator", 1, "--set rows=2,n=148");
  expect("verify s.kw --device emulator --set n=147 --quick", 0, "PASS");
  expect("verify s.kw --set n=200", 2, "the size 'n' is 200, but its range is from 1 to 199");
}

TEST_F(SizedTool, VerifyFindsBitsThatChangeWithTheBatch) {
  write_foreign_sum("for (int i = 0; i < n; ++i) total += row[gridDim.x > 8 ? n - 1 - i : i];");
  expect("verify s.kw --device emulator --quick", 0, "PASS");
  expect("verify s.kw --device emulator --quick --batch-invariant", 1, "the same row gives y[");
  expect("verify s.kw --device emulator --quick --batch-invariant --generated", 0,
         "has the same bits");
}

TEST_F(SizedTool, VerifyListsWhatIsTooLarge) {
  write("s.kw", "size n = 8\nkernel k(x: f32[n]) {\n  y = x * rsqrt(n)\n  return y\n}\n");
  expect("verify s.kw --device emulator --quick", 0, "too large to run, from n=2147483647");
}

TEST_F(SizedTool, FilesGiveSizesTheirValues) {
  write("s.kw", "size n = 8\nkernel k() {\n  x = iota([n]) + n\n  return x\n}\n");
  write("t.kw", "size n = 8\nkernel k(x: i64[n]) {\n  y = sum(x) // n\n  return y\n}\n");
  expect("run s.kw --device emulator --set n=5 --outputs first", 0, "wrote");
  expect("run t.kw --device emulator --inputs first --outputs second", 0, "wrote");
  EXPECT_TRUE(read_file(folder_ / "second/y.npy").ends_with(std::string("\7\0\0\0\0\0\0\0", 8)));
}

TEST_F(SizedTool, ExportsTakeSizesAndAName) {
  write_foreign_sum("");
  expect("compile s.kw --target sm_90 --output out", 2, "give them with --set");
  expect("compile s.kw --target sm_90 --output out --generated --set n=16 --name mine", 0,
         "variants");
  EXPECT_THAT(read_file(folder_ / "out/mine.h"),
              testing::HasSubstr("long long /* rows: from 1 to 19 */"));
  EXPECT_THAT(shell("nm -g --defined-only out/mine.o").out, testing::HasSubstr("mine_launch_in"));
}

}  // namespace
}  // namespace kw::test

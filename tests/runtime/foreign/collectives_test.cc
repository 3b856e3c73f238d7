// The libraries' operations over many threads: each passes, and fails where its contract is broken.

#include "tests/runtime/foreign/foreign_test.h"

namespace kw::test {
namespace {

class Collectives : public ForeignTest {
 protected:
  /// `body` sums row `blockIdx.x`, of which each of 192 threads holds one element in `v`.
  Outcome sum_rows(const std::string& body, const std::string& file = "k.cu") const {
    const std::string headers =
        file == "k.cu" ? "#include <cub/block/block_reduce.cuh>\n#include "
                         "<cooperative_groups.h>\n#include <cooperative_groups/reduce.h>\n"
                         "#include <cooperative_groups/memcpy_async.h>\n"
                         "namespace cg = cooperative_groups;\n"
        : body.find("rocprim") != std::string::npos
            ? "#include <rocprim/block/block_reduce.hpp>\n"
            : "#include <hip/hip_cooperative_groups.h>\nnamespace cg = cooperative_groups;\n";
    write(file, headers +
                    "__global__ void k(const int* x, int* y, int* parts) {\n"
                    "const int t = threadIdx.x, b = blockIdx.x; int v = x[b * 192 + t];\n" +
                    body + "\n}");
    write("k.kw",
          "kernel rows(x: i32[3, 192]) {\n y = cast(sum(x, axis=1), i32)\n return y\n}\n"
          "implement rows from \"" +
              file +
              "\" {\n buffer parts: i32[576]\n fill y = 0\n"
              " launch k(x, y, parts) grid=[3] block=[192] cooperative=true\n}");
    return verify();
  }
};

TEST_F(Collectives, BlockReduceNeedsABarrierBeforeItsStorageIsUsedAgain) {
  const auto twice = [](const std::string& between) {
    return R"(using Reduce = cub::BlockReduce<int, 192>;
      __shared__ Reduce::TempStorage storage;
      const int first = Reduce(storage).Sum(v, 70);)" +
           between + R"(
      const int rest = Reduce(storage).Reduce(t < 70 ? 0 : v, [](int p, int q) { return p + q; }, blockDim.x);
      if (t == 0) y[b] = first + rest;)";
  };
  EXPECT_THAT(sum_rows(twice("__syncthreads();")), Ends(0, "PASS"));
  EXPECT_THAT(sum_rows(twice("")), Ends(1, "race"));
}

TEST_F(Collectives, SoDoesThatOfRocprim) {
  if (!std::filesystem::exists("/usr/include/rocprim")) GTEST_SKIP() << "rocPRIM is not installed";
  const auto twice = [](const std::string& between) {
    return R"(using Reduce = rocprim::block_reduce<int, 192>;
      __shared__ Reduce::storage_type storage;
      int first, rest;
      Reduce().reduce(t < 70 ? v : 0, first, storage);)" +
           between + R"(
      Reduce().reduce(t < 70 ? 0 : v, rest, storage);
      if (t == 0) y[b] = first + rest;)";
  };
  EXPECT_THAT(sum_rows(twice("__syncthreads();"), "k.hip"), Ends(0, "PASS"));
  EXPECT_THAT(sum_rows(twice(""), "k.hip"), Ends(1, "race"));
}

TEST_F(Collectives, TilesMayBeWiderThanAWarp) {
  const std::string tile = "auto tile = cg::tiled_partition<64>(cg::this_thread_block());";
  EXPECT_THAT(sum_rows(tile + R"(v = cg::reduce(tile, v, cg::plus<int>());
    if (tile.thread_rank() == 63) atomicAdd(y + b, v);)"),
              Ends(0, "PASS"));
  EXPECT_THAT(sum_rows(tile + R"(__shared__ int s[192]; s[t] = v; tile.sync();
    atomicAdd(y + b, s[191 - t]);)"),
              Ends(1, "race"));
}

TEST_F(Collectives, TheGridsBarrierOrdersBlocks) {
  const auto passed_round = [](const std::string& second) {
    return R"(const int next = (b + 1) % 3 * 192 + t;
      parts[next] = v; cg::this_grid().sync(); v = parts[b * 192 + t];)" +
           second + "parts[next] = 0; atomicAdd(y + (b + 2) % 3, v);";
  };
  EXPECT_THAT(sum_rows(passed_round("cg::this_grid().sync();")), Ends(0, "PASS"));
  EXPECT_THAT(sum_rows(passed_round("__syncthreads();")), Ends(1, "race"));
  EXPECT_THAT(sum_rows(passed_round("cg::this_grid().sync();"), "k.hip"), Ends(0, "PASS"));
  EXPECT_THAT(sum_rows(passed_round("__syncthreads();"), "k.hip"), Ends(1, "race"));
}

TEST_F(Collectives, AGroupsCopyMustBeWaitedFor) {
  const auto staged = [](const std::string& wait) {
    return R"(__shared__ int s[192]; auto block = cg::this_thread_block();
      cg::memcpy_async(block, s, x + b * 192, sizeof(s));)" +
           wait + "atomicAdd(y + b, s[191 - t]);";
  };
  EXPECT_THAT(sum_rows(staged("cg::wait(block);")), Ends(0, "PASS"));
  EXPECT_THAT(sum_rows(staged("block.sync();")), Ends(1, "race"));
}

TEST_F(Collectives, AmdsLanePatternsSumAWave) {
  const std::string prefix_sums = R"(
    #define ADD(pattern, rows) v += __builtin_amdgcn_update_dpp(0, v, pattern, rows, 15, false);
    ADD(0x111, 15) ADD(0x112, 15) ADD(0x114, 15) ADD(0x118, 15) ADD(0x142, 10) ADD(0x143, 12)
    if (t % 64 == 63) atomicAdd(y + b, v);)";
  EXPECT_THAT(sum_rows(prefix_sums, "k.hip"), Ends(0, "PASS"));
  const std::string butterflies = R"(
    v += __builtin_amdgcn_mov_dpp(v, 0xb1, 15, 15, true); v += __builtin_amdgcn_ds_swizzle(v, 0x804e);
    v += __builtin_amdgcn_mov_dpp(v, 0x141, 15, 15, true); v += __builtin_amdgcn_mov_dpp(v, 0x128, 15, 15, true);
    v += __builtin_amdgcn_ds_swizzle(v, 0x401f);
    if (t % 32 == 5) atomicAdd(y + b, v);)";
  EXPECT_THAT(sum_rows(butterflies, "k.hip"), Ends(0, "PASS"));
}

}  // namespace
}  // namespace kw::test

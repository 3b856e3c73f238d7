// Each way to lower a launch, forced: it shows in the source, runs right and really compiles.

#include <gmock/gmock.h>

#include <map>

#include "runtime/compile/compiler.h"
#include "tests/codegen/helpers.h"
#include "tests/support/device_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

struct Forced {
  std::string text;
  /// Legal with 32 and with 64 lanes.
  std::string knobs;
  /// What the source must hold.
  std::string mark;
  /// Clusters, overlapped launches or packed bf16.
  bool needs_sm_90 = false;
};

std::string every_state(const std::string& input, const std::string& axis) {
  return kernel_text("x: " + input,
                     "n = " + axis +
                         "; s = sum(x, axis=n); i = argmax(x, axis=n); v = var(x, axis=n);"
                         "l = logsumexp(x, axis=n)",
                     "s, i, v, l");
}

std::string softmax(const std::string& input, const std::string& axis = "1") {
  return kernel_text("x: " + input, "y = softmax(x, axis=" + axis + ")");
}

const std::map<std::string, Forced>& cases() {
  const std::string rows = every_state("f32[5, 1203]", "1");
  const std::string strided = every_state("f32[203, 44]", "0");
  const std::string across = "lanes=rows,vector=4,threads=16,teams=8,unroll=2,";
  static const std::map<std::string, Forced> all = {
      {"thread_per_row", {every_state("f32[70, 9]", "1"), "teams=64,unroll=4", "thread per row"}},
      {"lanes_per_row",
       {every_state("f32[70, 40]", "1"), "vector=4,threads=4,teams=16,row_unroll=2",
        "kw_merge_lanes<1, 4>"}},
      {"block_per_row", {rows, "threads=192,teams=2,unroll=3", "sum_of_warp"}},
      {"peeled_head",
       {every_state("f32[5, 1203] offset=1", "1"), "vector=4,threads=64,unroll=2,streaming=true",
        " head = "}},
      {"peeled_two_edges",
       {softmax("f16[19, 101]"), "vector=8,threads=8,teams=8,unroll=2,residency=registers",
        "edge_step"}},
      {"peeled_beside_runs",
       {kernel_text("x: f32[9, 8] offset=3, m: f32[9, 1]", "y = sum(x * m)"), "vector=4,threads=64",
        "on_edge"}},
      {"peeled_tail", {kernel_text("x: u8[1003]", "y = x + x"), "vector=16,threads=64", "on_edge"}},
      {"finish_launch", {rows, "vector=4,threads=64,split=3,finish=launch", "k_kernel2"}},
      {"finish_ticket",
       {rows, "vector=4,threads=128,split=3,finish=ticket", "kw_is_last_to_arrive"}},
      {"finish_cluster", {rows, "vector=4,threads=64,split=3,finish=cluster", "kw_send", true}},
      {"strided", {strided, across, "sum_total"}},
      {"strided_odd_teams", {strided, "lanes=rows,threads=8,teams=24,row_unroll=2", "sum_total"}},
      {"strided_launch", {strided, across + "split=3,finish=launch", "k_kernel2"}},
      {"strided_ticket", {strided, across + "split=3,finish=ticket", "kw_is_last_to_arrive"}},
      {"strided_cluster", {strided, across + "split=3,finish=cluster", "sum_of_block", true}},
      {"exact_products",
       {kernel_text("w: i8[9, 1203], x: bf16[1203]",
                    "y = sum(cast(w, f32) * cast(x, f32), axis=1)"),
        "vector=8,threads=64,unroll=2", "kw_add_products<8>"}},
      {"strided_products_of_two_shared_operands",
       {kernel_text("a: f16[6, 40, 8], b: u8[3, 1, 40, 8]",
                    "y = sum(cast(a, f32) * cast(b, f32), axis=2)"),
        "lanes=rows,vector=2,threads=16,teams=4,unroll=2,share=3,row_unroll=6",
        "kw_add_products<1>"}},
      {"columns_of_batches",
       {kernel_text("x: f32[44, 48, 8]", "r = max(x, axis=2); c = sum(x, axis=1)", "r, c"),
        "vector=4,threads=4,teams=16,blocks=2,residency=registers,fusion=merged", "batch_start"}},
      {"factored_mean",
       {kernel_text("x: f16[30, 200]", "y = softmax(x, axis=1); m = mean(y * x)", "y, m"),
        "threads=64,fusion=factored", "k_kernel2"}},
      {"variance_written_out",
       {kernel_text("x: f32[50, 12, 3]", "y = max(x * var(x, axis=2, keepdims=true), axis=1)"),
        "threads=4,teams=16,fusion=nested", "max over"}},
      {"tile_of_reversed_rows",
       {kernel_text("x: f16[70, 90]", "y = transpose(slice(x, axis=1, step=-1))"),
        "vector=2,threads=16,teams=8,row_unroll=2,split=3,tile=true", "x_tile"}},
      {"tile_of_pixels",
       {kernel_text("x: u8[40, 50, 3]", "y = transpose(x, [1, 0, 2])"),
        "columns=120,vector=4,threads=16,teams=8,row_unroll=2,split=2,tile=true", "x_tile"}},
      {"strided_registers",
       {softmax("f32[30, 44]", "0"), across + "residency=registers", "Pass 3."}},
      {"strided_halo",
       {softmax("f32[30, 45]", "0"),
        "lanes=rows,threads=4,teams=16,unroll=8,halo=4,residency=registers", "halo=4"}},
      {"residency_none", {softmax("f32[3, 1203]"), "vector=4,threads=64,unroll=2", "Pass 3."}},
      {"residency_none_online",
       {softmax("f32[3, 1203]"), "vector=4,threads=64,online=true", "kw_exp_sum"}},
      {"residency_registers",
       {softmax("bf16[3, 1203]"), "vector=8,threads=128,unroll=2,residency=registers",
        "residency=registers"}},
      {"residency_shared",
       {softmax("f32[3, 1203]"), "vector=4,threads=64,unroll=2,residency=shared,online=true",
        "kw_copy_async"}},
      {"residency_dynamic_shared",
       {softmax("f32[2, 14000]"), "vector=4,threads=128,residency=shared", "extern __shared__"}},
      {"residency_launches",
       {softmax("f32[3, 1203]"), "vector=4,threads=64,split=2,residency=launches,online=true",
        "k_kernel3"}},
      {"cluster_registers",
       {softmax("f32[3, 1203]"),
        "vector=4,threads=64,unroll=2,split=4,finish=cluster,residency=registers", "kw_send",
        true}},
      {"cluster_shared",
       {softmax("f32[3, 1203]"), "vector=4,threads=64,split=2,finish=cluster,residency=shared",
        "kw_copy_async", true}},
      {"tile_of_rows",
       {softmax("f32[71, 7]"), "teams=64,unroll=7,tile=true,residency=registers", "y_tile"}},
      {"tile_beyond_the_rows",
       {softmax("f32[2, 64]"), "threads=64,row_unroll=3,tile=true,residency=registers", "y_tile"}},
      {"tile_transposed",
       {kernel_text("x: f16[70, 37]", "y = transpose(x)"),
        "vector=2,threads=16,teams=8,row_unroll=4,split=3,tile=true", "x_tile"}},
      {"tile_transposed_bytes",
       {kernel_text("x: u8[72, 48]", "y = transpose(x)"),
        "vector=8,threads=8,teams=16,row_unroll=2,split=2,tile=true", "kw_copy_async<16>"}},
      {"tile_stored_beside_a_maximum",
       {kernel_text("x: bf16[48, 72]", "q = cast(x, f8e4m3); t = transpose(q); m = max(x)",
                    "q, t, m"),
        "vector=8,threads=8,teams=8,row_unroll=4,split=2,tile=true,rfactor=outer",
        "kw_copy_strided<16>"}},
      {"tile_stored_after_passes",
       {kernel_text("x: f32[37, 100]", "y = softmax(x, axis=1); t = transpose(y)", "y, t"),
        "vector=4,threads=32,teams=2,row_unroll=3,tile=true,residency=registers",
        "kw_copy_strided<1>"}},
      {"factor_inner",
       {kernel_text("x: f16[40, 6, 10]", "v = var(x, axis=[0, 2]); s = sum(x, axis=[0, 2])",
                    "v, s"),
        "lanes=rows,vector=4,threads=4,teams=16,split=3,rfactor=inner", "over 6 x 30"}},
      {"picked_from_vectors",
       {kernel_text("x: f16[9, 128]",
                    "y = slice(x, axis=1, step=2) * slice(x, axis=1, start=127, step=-2)"),
        "vector=8,threads=8,teams=8,columns=64", "kw_vector<kw_f16, 8> x_in[2]"}},
      {"picked_nibbles",
       {kernel_text("w: u8[9, 32, 1]",
                    "y = cast((w >> cast(iota([2], axis=0) * 4, u8)) & 15, f16)"),
        "vector=8,threads=64", "kw_load<4>"}},
      {"shared_along_rows",
       {kernel_text("w: i8[1, 14, 200], x: f16[6, 1, 200]", "y = sum(cast(w, f16) * x, axis=2)"),
        "vector=4,threads=32,teams=2,row_unroll=6,share=3", "w_in[2]"}},
      {"shared_by_strided_rows",
       {kernel_text("p: f32[3, 4, 50, 1], v: f32[3, 1, 50, 24]", "y = sum(p * v, axis=2)"),
        "lanes=rows,vector=4,threads=8,teams=8,row_unroll=2,share=2", "kw_vector<float, 4> v_in;"}},
      {"reversed",
       {kernel_text("x: f32[70, 300], b: f32[300]", "y = x + b"),
        "threads=64,teams=3,split=5,reverse=true", "23 - "}},
      {"unrolled_inside",
       {kernel_text("x: f32[70, 1, 4], c: f32[1, 90, 4]",
                    "y = min(sum(abs(x - c), axis=2), axis=1)"),
        "threads=32,teams=2,fusion=nested", "kw_vector<float, 4> c_in;"}},
      {"masked",
       {kernel_text(
            "x: f32[20, 131], n: i64[20, 1]",
            "i = iota([131], axis=0); y = sum(where(i > n, 0, where(i < 7, 1, x)), axis=1)"),
        "vector=4,threads=64", "wanted"}},
      {"columns_too",
       {kernel_text("x: f32[2051, 12]",
                    "y = x - mean(x, axis=1, keepdims=true); z = sum(x, axis=0)", "y, z"),
        "vector=4,threads=4,teams=16,row_unroll=2,blocks=3,residency=registers", "sum of columns"}},
      {"overlap",
       {kernel_text("x: f32[70, 90]", "y = sum(max(x, axis=1))"), "threads=64,2.overlap=true",
        "kw_await_last_launch", true}},
      {"packed_f16",
       {kernel_text("a: f16[1003], b: f16[1003]", "y = (a + b) * a - b"), "vector=8,threads=64",
        "kw_packed_multiply_f16", true}},
      {"packed_bf16",
       {kernel_text("a: bf16[1003], b: bf16[1003]", "y = (a + b) * a - b"), "vector=8,threads=64",
        "kw_packed_multiply_bf16", true}},
  };
  return all;
}

bool can_run(const Forced& forced, const Target& target) {
  return !forced.needs_sm_90 || target.compute_capability() >= 90;
}

std::vector<Instance> instances(bool with_gpu) {
  std::vector<std::string> names;
  for (const auto& entry : cases()) names.push_back(entry.first);
  std::vector<Instance> all = on_each_device(names);
  std::erase_if(all, [&](const Instance& instance) {
    if (instance.emulated_target.empty()) return !with_gpu;
    return !can_run(cases().at(instance.subject), find_target(instance.emulated_target));
  });
  return all;
}

using Lowering = DeviceTest;

TEST_P(Lowering, Verifies) {
  const Forced& forced = cases().at(subject());
  if (!can_run(forced, device().info().target)) GTEST_SKIP() << "needs a GPU of sm_90 or later";
  const TestKernel lowered = kernel(forced.text, only(forced.knobs));
  EXPECT_THAT(lowered.program().source, HasSubstr(forced.mark));
  EXPECT_TRUE(lowered.verifies());
}

using LoweredSource = testing::TestWithParam<Instance>;

TEST_P(LoweredSource, CompilesWithTheVendorsCompiler) {
  const Forced& forced = cases().at(GetParam().subject);
  // Debian's hipRTC knows only the older of the targets with 64 lanes.
  const Target& target = find_target(GetParam().emulated_target == "sm_90" ? "sm_90" : "gfx90a");
  const CompilerStatus status = compiler_status(target);
  if (!status.available) GTEST_SKIP() << "needs NVRTC or hipRTC: " << status.reason;
  const Program program = generated(forced.text, only(forced.knobs), target);
  EXPECT_EQ(compile_program(program).kernels.size(), program.launches.size());
}

std::string by_compiler(const testing::TestParamInfo<Instance>& info) {
  return (info.param.emulated_target == "sm_90" ? "nvrtc_" : "hiprtc_") + info.param.subject;
}

INSTANTIATE_TEST_SUITE_P(Forced, Lowering, testing::ValuesIn(instances(true)),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Forced, LoweredSource, testing::ValuesIn(instances(false)), by_compiler);

}  // namespace
}  // namespace kw::test

// Exported objects, linked by the system's tools and run on the stand-in drivers.

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <span>

#include "runtime/compile/compiler.h"
#include "runtime/export/export_object.h"
#include "tests/runtime/stand_ins/gpu.h"
#include "tests/support/manual.h"
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using stand_in::gpu;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

/// The parameter is a target.
class ExportedObject : public ToolTest, public testing::WithParamInterface<std::string> {
 protected:
  using Handle = std::array<void*, 16>;

  void SetUp() override {
    if (!std::filesystem::exists(driver()))
      GTEST_SKIP() << "no headers to build " << driver() << " with";
    gpu() = {};
    stand_in::current_device() = 0;
  }

  static bool is_cuda() { return GetParam() == "sm_90"; }
  static std::string driver() {
    return std::string(KW_DRIVERS) + (is_cuda() ? "/libcuda.so.1" : "/libamdhip64.so.7");
  }

  /// With no library but the driver, not even C's.
  void link(Program program, const std::vector<Program>& more_variants = {}) {
    program.name = "k";
    program.target = find_target(GetParam());
    std::vector<Program> variants = {std::move(program)};
    variants.insert(variants.end(), more_variants.begin(), more_variants.end());
    ASSERT_LE(handle_slots(variants), Handle().size());
    write("k.o", export_object(variants, {.bytes = "\177ELF"}));
    const Outcome linked = shell("cc -shared -nostdlib -Wl,--no-undefined,--fatal-warnings k.o '" +
                                 driver() + "' -o k.so");
    ASSERT_EQ(linked.status, 0) << linked.err;
    library_ = dlopen((folder_ / "k.so").c_str(), RTLD_NOW);
    ASSERT_NE(library_, nullptr) << dlerror();
  }

  template <class... Arguments>
  int call(const std::string& function, Arguments... arguments) {
    void* const address = dlsym(library_, ("k_" + function).c_str());
    return reinterpret_cast<int (*)(Handle*, Arguments...)>(address)(&handle_, arguments...);
  }

  void* library_ = nullptr;
  Handle handle_{};
};

Buffer number(const std::string& name, DType dtype) { return {name, BufferRole::scalar, dtype, 1}; }

TEST_P(ExportedObject, PassesNumbersAndKeepsItsScratch) {
  const auto at = [](std::uint32_t index) { return BufferArgument{index}; };
  ASSERT_NO_FATAL_FAILURE(link({.buffers = {number("a", DType::i8),
                                            number("b", DType::i16),
                                            number("c", DType::i64),
                                            number("d", DType::f64),
                                            {"sum", BufferRole::output, DType::f64, 1},
                                            {"taken", BufferRole::output, DType::i32, 1},
                                            {"counter", BufferRole::zeroed, DType::i32, 1}},
                                .launches = {{"add_scalars", {at(4), at(0), at(1), at(2), at(3)}},
                                             {"take_ticket", {at(6)}},
                                             {"take_ticket", {at(6)}},
                                             {"return_ticket", {at(6), at(5)}}}}));
  alignas(16) double sum = 0;
  alignas(16) std::array<int, 2> taken{};
  const auto launch = [&](int* to) {
    return call("launch", std::int8_t{-1}, std::int16_t{-300}, std::int64_t{1} << 40, 0.5, &sum, to,
                nullptr);
  };
  EXPECT_EQ(launch(taken.data()), 1) << "it is not loaded";
  ASSERT_EQ(call("load"), 0);
  EXPECT_EQ(launch(nullptr), 1);
  EXPECT_EQ(launch(&taken[1]), 1);
  EXPECT_TRUE(gpu().launches.empty());
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(launch(taken.data()), 0);
    EXPECT_EQ(sum, 0x1p40 - 300.5);
    EXPECT_EQ(taken[0], 2);
  }
  EXPECT_EQ(call("unload"), 0);
  EXPECT_EQ(gpu().live_handles, 0);
  EXPECT_THAT(shell("nm -g --defined-only -j k.o").out,
              "k_launch\nk_launch_in\nk_load\nk_unload\nk_workspace_bytes\n");
}

TEST_P(ExportedObject, GivesTheDriverEachLaunchShape) {
  const std::vector<Argument> arguments = {BufferArgument{0}, Scalar::from_int(DType::i32, 7)};
  const Dim3 cluster = is_cuda() ? Dim3{2, 1, 3} : Dim3{};
  const Dependence early = is_cuda() ? Dependence::overlapped : Dependence::serial;
  ASSERT_NO_FATAL_FAILURE(
      link({.buffers = {{"out", BufferRole::output, DType::i32, 1}},
            .launches = {{"through_shared", arguments, {4, 5, 6}, {32, 2, 3}, cluster, 60000},
                         {"through_shared", arguments, {}, {}, {}, 0, early},
                         {"through_shared", arguments, cluster, {}, cluster, 0, early}}}));
  alignas(16) int out = 0;
  void* const stream = &handle_;
  ASSERT_EQ(call("load"), 0);
  ASSERT_EQ(call("launch", &out, stream), 0);
  EXPECT_EQ(out, 7);
  const auto& launches = gpu().launches;
  ASSERT_EQ(launches.size(), 3);
  EXPECT_THAT(launches[0].grid, ElementsAre(4, 5, 6));
  EXPECT_THAT(launches[0].block, ElementsAre(32, 2, 3));
  EXPECT_EQ(launches[0].shared_bytes, 60000);
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const Dim3 wanted = i == 1 ? Dim3{} : cluster;
    EXPECT_THAT(launches[i].cluster, ElementsAre(wanted.x, wanted.y, wanted.z));
    EXPECT_EQ(launches[i].overlapped, is_cuda() && i > 0);
    EXPECT_EQ(launches[i].stream, stream);
  }
  gpu().faulted = true;
  EXPECT_NE(call("launch", &out, stream), 0);
}

TEST_P(ExportedObject, PicksAVariantAndWorksOutItsLaunches) {
  const auto variant = [](const Size& size, std::int64_t scale) {
    const Extent n(size);
    Program program{
        .buffers = {{"out", BufferRole::output, DType::i32, 1}, {"work", BufferRole::scratch}},
        .launches = {{"through_shared", {BufferArgument{0}}}},
        .sizes = {size}};
    program.buffers[1].resize(n * scale);
    program.launches[0].blocks = ceil_quotient(n, 8);
    program.launches[0].extents = {{DType::i32, n * scale}};
    return program;
  };
  ASSERT_NO_FATAL_FAILURE(link(variant({"n", 96, 4, 96, 4}, 64), {variant({"n", 99, 1, 99}, 1)}));
  ASSERT_EQ(call("load"), 0);
  alignas(16) int out = 0;
  for (const std::int64_t n : {1, 20, 99}) {
    ASSERT_EQ(call("launch", &out, n, nullptr), 0);
    EXPECT_EQ(out, n == 20 ? 64 * n : n);
    EXPECT_EQ(gpu().launches.back().grid[0], (n + 7) / 8);
  }
  for (const std::int64_t n : {-4, 0, 100}) EXPECT_EQ(call("launch", &out, n, nullptr), 1);

  const auto bytes =
      reinterpret_cast<std::size_t (*)(std::int64_t)>(dlsym(library_, "k_workspace_bytes"))(8);
  EXPECT_EQ(bytes, 8 * 64 * sizeof(float) + 256);
  std::vector<char> workspace(bytes);
  EXPECT_EQ(call("launch_in", &out, std::int64_t{8}, workspace.data(), bytes - 1, nullptr), 1);
  EXPECT_EQ(call("launch_in", &out, std::int64_t{8}, workspace.data(), bytes, nullptr), 0);
  EXPECT_EQ(out, 8 * 64);
}

TEST_P(ExportedObject, LaunchesCooperativelyAndCopiesAResult) {
  Launch launch = {"through_shared", {BufferArgument{1}, Scalar::from_int(DType::i32, 7)}};
  launch.cooperative = is_cuda();
  Buffer out = {"out", BufferRole::output, DType::i32, 1};
  out.copied_from = BufferArgument{1};
  ASSERT_NO_FATAL_FAILURE(
      link({.buffers = {out, {"work", BufferRole::scratch, DType::i32, 1}}, .launches = {launch}}));
  alignas(16) int result = 0;
  ASSERT_EQ(call("load"), 0);
  ASSERT_EQ(call("launch", &result, nullptr), 0);
  EXPECT_EQ(result, 7);
  EXPECT_EQ(gpu().launches.at(0).cooperative, is_cuda());
}

TEST_P(ExportedObject, FillsElementsOfEachWidth) {
  const auto filled = [](DType dtype, std::uint64_t bits) {
    return Buffer{"y", BufferRole::output, dtype, 5, 1, Scalar{dtype, bits}};
  };
  ASSERT_NO_FATAL_FAILURE(
      link({.buffers = {filled(DType::u8, 0x81), filled(DType::u16, 0x8102),
                        filled(DType::u32, 0x8102'0304), filled(DType::u64, 0x8102'0304'0506)}}));
  std::array<std::uint8_t, 6> a{};
  std::array<std::uint16_t, 6> b{};
  std::array<std::uint32_t, 6> c{};
  std::array<std::uint64_t, 6> d{};
  ASSERT_EQ(call("load"), 0);
  ASSERT_EQ(call("launch", a.data(), b.data(), c.data(), d.data(), nullptr), 0);
  EXPECT_THAT(std::span(a).first(5), Each(0x81));
  EXPECT_THAT(std::span(b).first(5), Each(0x8102));
  EXPECT_THAT(std::span(c).first(5), Each(0x8102'0304));
  EXPECT_THAT(std::span(d).first(5), Each(0x8102'0304'0506));
  EXPECT_EQ(a[5] | b[5] | c[5] | d[5], 0);
}

TEST_P(ExportedObject, FreesAllAfterALoadThatFails) {
  ASSERT_NO_FATAL_FAILURE(
      link({.buffers = {{"small", BufferRole::zeroed, DType::i32, 1},
                        {"huge", BufferRole::scratch, DType::u8, std::int64_t{1} << 40}},
            .launches = {{"take_ticket", {BufferArgument{0}}}}}));
  EXPECT_EQ(call("load"), 2) << "out of memory";
  EXPECT_EQ(gpu().live_handles, 0);
  EXPECT_THAT(handle_, Each(nullptr));
}

TEST_P(ExportedObject, HasAHeaderForCAndCppWhateverTheNames) {
  const CompilerStatus compiler = compiler_status(find_target(GetParam()));
  if (!compiler.available) GTEST_SKIP() << compiler.reason;
  write("k.kw",
        "kernel int(float: f16[8], NULL: bf16, stream: i64[8], handle: bool) {\n"
        "  y = where(handle, cast(float, bf16), NULL)\n  return y, stream\n}\n"
        "kernel empty(x: f32[0]) {\n  return x into x\n}\n");
  write("use.c",
        "#include \"out/int.h\"\n#include \"out/empty.h\"\n"
        "int main(void) { empty_handle e; int_handle i; (void)i; (void)int_launch;\n"
        "  return empty_load(&e) || empty_launch(&e, 0, 0); }\n");
  const Outcome built = shell(fmt::format(
      "kernwright compile k.kw --target {} --output out && c++ -fsyntax-only -x c++ use.c && "
      "cc -std=c89 -Wall -Werror use.c out/int.o out/empty.o '{}' -o use && ./use",
      GetParam(), driver()));
  EXPECT_EQ(built.status, 0) << built.out << built.err;

  for (const std::string name : {"int.h", "int.o", is_cuda() ? "int.cu" : "int.hip"}) {
    ASSERT_EQ(shell("rm -rf own && mkdir own").status, 0);
    write("own/" + name, "int mine;\n");
    const Outcome refused = tool("compile k.kw --output own --target " + GetParam());
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.out + refused.err, HasSubstr("is not a file that Kernwright wrote"));
    EXPECT_EQ(read_file(folder_ / ("own/" + name)), "int mine;\n");
  }
  const Outcome again = tool("compile k.kw --output out --target " + GetParam());
  EXPECT_EQ(again.status, 0);
  EXPECT_EQ(again.err, "");
}

INSTANTIATE_TEST_SUITE_P(, ExportedObject, testing::Values("sm_90", "gfx90a"),
                         [](const auto& instance) { return instance.param; });

using ExportManual = ToolTest;

TEST_F(ExportManual, ItsCProgramRunsOnTheStandInDriver) {
  const CompilerStatus compiler = compiler_status(find_target("sm_90"));
  if (!compiler.available) GTEST_SKIP() << compiler.reason;
  if (!std::filesystem::exists(KW_DRIVERS "/libcuda.so.1")) GTEST_SKIP() << "no CUDA headers";
  write("sgd.kw", manual_example("export.md", "kw"));
  write("train.c", manual_example("export.md", "c", "main"));
  write("build.sh", manual_example("export.md", "sh", "train.c"));
  std::filesystem::create_symlink(KW_DRIVERS "/libcuda.so.1", folder_ / "libcuda.so");
  const Outcome outcome = shell(fmt::format(
      "export CPATH='{}' LIBRARY_PATH=. LD_LIBRARY_PATH='.:{}' && sh -e build.sh >&2 && "
      "LD_PRELOAD=libmanual_kernels.so ./train",
      KW_CUDA_INCLUDE, KW_LIBRARY_FOLDER));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "p[999] = -1748.25\n");
}

}  // namespace
}  // namespace kw::test

#include <fmt/core.h>

#include <clocale>
#include <locale>
#include <nlohmann/json.hpp>

#include "codegen/schedule/schedule.h"
#include "kernwright/stages.h"
#include "runtime/compile/compiler.h"
#include "support/text_lines.h"
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class GoldenCommand : public ToolTest {
 protected:
  std::string golden(const std::string& arguments, int status) const {
    const Outcome outcome = tool("golden --dir g " + arguments);
    EXPECT_EQ(outcome.status, status) << arguments << '\n' << outcome.out << outcome.err;
    return outcome.out;
  }
  std::string store(const std::string& arguments) const {
    return golden(arguments + " --update --verify-limit 0", 0);
  }
  void run(const std::string& command) const {
    const Outcome outcome = shell(command);
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.out << outcome.err;
  }
  void write_foreign(const std::string& barrier) const {
    write("size.h", "constexpr int kSize = 64;\n");
    write("f.cu",
          "#include \"size.h\"\n__global__ void pass(const float* x, float* y) {\n"
          "  __shared__ float tile[kSize];\n  tile[63 - threadIdx.x] = x[63 - threadIdx.x];\n  " +
              barrier + "\n  y[threadIdx.x] = tile[threadIdx.x];\n}\n");
    write("f.kw",
          "kernel f(x: f32[64]) {\n  y = x * 1\n  return y\n}\n"
          "implement f from \"f.cu\" {\n  launch pass(x, y) grid=[1] block=[64]\n}\n");
  }
};

TEST_F(GoldenCommand, WritesWhatVerifiesAndThenMatchesIt) {
  EXPECT_THAT(golden("k.kw", 1), HasSubstr("MISSING: 3 goldens"));
  EXPECT_THAT(golden("k.kw --update --kernel tw*", 0),
              HasSubstr("twice.golden (new): verified on the emulator"));
  EXPECT_THAT(golden("k.kw", 1), HasSubstr("2 missing, 1 matched"));
  EXPECT_THAT(store("k.kw"), HasSubstr("2 written (2 not verified), 1 matched"));
  EXPECT_EQ(golden("k.kw", 0), "Goldens: 3 matched\n");
}

TEST_F(GoldenCommand, TheFirstReleasesSpellingMatches) {
  write("all.kw", "kernel all(x: f32[1000000]) {\n  y = sum(x)\n  return y\n}\n");
  const std::string arguments =
      "all.kw --no-resources --schedule threads=256,split=8,finish=launch,2.overlap=true";
  store(arguments);
  const std::string stored = read_file(folder_ / "g/sm_90/all.golden");
  ASSERT_THAT(stored, HasSubstr("] overlap=true\n"));
  std::string older;
  for (std::string_view line : lines_of(stored)) {
    if (line.starts_with("//kw: launch ")) line = line.substr(0, line.find(" overlap=true"));
    if (!line.starts_with("// ") || line.find("threads=") == line.npos) {
      older.append(line) += '\n';
      continue;
    }
    Settings knobs = merged(every_knob({}), parse_settings(line.substr(3)));
    const std::string lanes = knobs.extract("lanes").mapped();
    older += fmt::format("// lanes={},{}\n", lanes, to_string(knobs));
  }
  ASSERT_THAT(older, AllOf(HasSubstr("overlap=false"), HasSubstr(",overlap=true")));
  write("g/sm_90/all.golden", older);
  EXPECT_EQ(golden(arguments, 0), "Goldens: 1 matched\n");
  run("sed -i 's/,overlap=true/,overlap=false/' g/sm_90/all.golden");
  EXPECT_THAT(golden(arguments, 1), HasSubstr("launch 2: overlap false -> true"));
}

TEST_F(GoldenCommand, OneLostBarrierLeadsThreeHundredRenames) {
  std::string text;
  for (int i = 0; i < 301; ++i) {
    text += fmt::format("kernel k{}(x: f32[64, {}]) {{\n  y = sum(x, axis=1)\n  return y\n}}\n", i,
                        1000 + i);
  }
  write("many.kw", text);
  store("many.kw --schedule map=block");
  run(R"(sed -i 's/\bthread\b/old_name/g' g/sm_90/*.golden)");
  run(R"(sed -i 's/^  const int block = /  __syncthreads();\n&/' g/sm_90/k150.golden)");
  const std::string report = golden("many.kw --schedule map=block", 1);
  EXPECT_THAT(report, StartsWith("BARRIERS changed: 1 golden\n  - __syncthreads();\n  in:\n"
                                 "    k150 (sm_90)"));
  EXPECT_THAT(report, HasSubstr("comments changed: 300 goldens\n  old_name -> thread, in 300\n"));
}

TEST_F(GoldenCommand, AChangeToEveryScheduleDoesNotHideABarrier) {
  store("k.kw");
  run(R"(sed -i 's/^  const int thread = /  __syncthreads();\n&/' g/sm_90/twice.golden)");
  run(R"(sed -i "s/threads=[0-9]*/&,retired=1/" g/sm_90/*.golden)");
  EXPECT_THAT(golden("k.kw --no-resources", 1), StartsWith("BARRIERS changed: 1 golden"));
  run("sed -i s/retired=1/occupancy=9/ g/sm_90/*.golden");
  EXPECT_THAT(golden("k.kw --no-resources", 1),
              AllOf(StartsWith("SCHEDULE changed: 1 golden"),
                    HasSubstr("and barriers:\n  - __syncthreads();\n  in:\n    twice")));
}

TEST_F(GoldenCommand, ANewScheduleComesWithItsResources) {
  if (const CompilerStatus nvrtc = compiler_status(Dialect::cuda); !nvrtc.available) {
    GTEST_SKIP() << nvrtc.reason;
  }
  const std::string kernel = "k.kw --kernel row_sums --set rows=64,cols=1024 --schedule map=";
  store(kernel + "warp");
  const auto result = nlohmann::json::parse(golden(kernel + "block --json -", 1))["results"][0];
  EXPECT_EQ(result["change"], "schedule");
  EXPECT_THAT(result["diff"].get<std::string>(), StartsWith("--- g/sm_90/row_sums.golden\n"));
  EXPECT_EQ(result["resources"]["before"]["shared_bytes"], 0);
  EXPECT_GT(result["resources"]["after"]["shared_bytes"], 0);
}

TEST_F(GoldenCommand, AChangedHelperIsOneGroup) {
  store("k.kw");
  run("sed -i '1i __device__ void gone() { __syncthreads(); }' g/sm_90/helpers/kw_store.*");
  EXPECT_THAT(golden("k.kw --no-resources", 1),
              AllOf(StartsWith("BARRIERS changed: 3 goldens"), HasSubstr("-__device__ void gone")));
}

TEST_F(GoldenCommand, ForeignSourceThatFailsVerifyIsRefused) {
  write_foreign("__syncthreads();");
  golden("f.kw --update", 0);
  const std::string stored = read_file(folder_ / "g/sm_90/f.golden");
  EXPECT_THAT(stored, AllOf(HasSubstr("kSize = 64"), Not(HasSubstr(folder_.path()))));
  write_foreign("");
  EXPECT_THAT(golden("f.kw", 1), StartsWith("BARRIERS changed"));
  EXPECT_THAT(golden("f.kw --update", 1), StartsWith("REFUSED"));
  EXPECT_EQ(read_file(folder_ / "g/sm_90/f.golden"), stored);
}

TEST_F(GoldenCommand, OrphansAreReportedAndRemovedOnlyOnRequest) {
  store("k.kw");
  write("less.kw", "kernel twice(x: f32[2, 3]) {\n  y = x + x\n  return y\n}\n");
  EXPECT_THAT(golden("less.kw --update", 1), HasSubstr("ORPHANED: 2 goldens"));
  EXPECT_THAT(golden("less.kw --remove-orphans --kernel row_max", 0), HasSubstr("1 removed"));
  write("g/sm_90/notes.golden", "somebody else's\n");
  EXPECT_THAT(golden("less.kw --remove-orphans", 2), HasSubstr("so it is kept"));
  EXPECT_EQ(shell("ls g/sm_90").out, "helpers\nnotes.golden\ntwice.golden\n");
  EXPECT_THAT(shell("ls g/sm_90/helpers").out, Not(HasSubstr("kw_sum")));
  golden("less.kw --kernel twice", 0);
}

TEST_F(GoldenCommand, BytesDoNotDependOnTheLocaleOrTheOrder) {
  write("a.kw", "kernel a(x: f32[4000]) {\n  y = x * 1234.5\n  return y\n}\n");
  store("k.kw a.kw --target sm_90,gfx942");
  run("kernwright golden a.kw k.kw --target gfx942,sm_90 --dir h --update "
      "--verify-limit 0 && diff -r g h");

  if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) GTEST_SKIP() << "no locale with a comma";
  std::locale::global(std::locale("de_DE.UTF-8"));
  const GoldenResults checked =
      check_goldens(load_kernels(folder_ / "a.kw"), {.folder = folder_ / "g", .filter = {"a"}});
  std::locale::global(std::locale::classic());
  EXPECT_EQ(checked.report, "Goldens: 1 matched\n");
}

TEST_F(GoldenCommand, FilesSavedOnWindowsStillMatch) {
  store("k.kw");
  run(R"(sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' g/sm_90/*.golden g/sm_90/helpers/*)");
  golden("k.kw", 0);
}

TEST_F(GoldenCommand, DamageIsRepairedButALaterVersionIsKept) {
  store("k.kw");
  run("echo '<<<<<<< HEAD' >>g/sm_90/twice.golden; rm g/sm_90/helpers/kw_sum.*");
  EXPECT_THAT(golden("k.kw", 1), AllOf(HasSubstr("merge conflict"), HasSubstr("which is gone")));
  store("k.kw");
  golden("k.kw", 0);
  write("g/sm_90/twice.golden", "//kw: golden 2\n");
  EXPECT_THAT(golden("k.kw --update", 2), HasSubstr("of version 2"));
  EXPECT_THAT(read_file(folder_ / "g/sm_90/twice.golden"), EndsWith("golden 2\n"));
  write("g/sm_90/twice.golden", "somebody else's\n");
  expect_bad_input("golden k.kw --dir g --update", "so it is kept");
}

TEST_F(GoldenCommand, APassLoadsNoCompilerAndStartsNoWorker) {
  store("k.kw --target sm_90,gfx942");
  const Outcome outcome =
      shell("LD_DEBUG=files kernwright golden k.kw --dir g --target sm_90,gfx942");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("libkernwright.so"));
  for (const char* name : {"libnvrtc", "libhiprtc", "libcuda", "libamdhip", "kernwright-worker"}) {
    EXPECT_THAT(outcome.err, Not(HasSubstr(name)));
  }
}

TEST_F(GoldenCommand, MistakesExitWith2) {
  write("same.kw", "kernel twice(x: f32[1]) {\n  y = x + x\n  return y\n}\n");
  expect_bad_input("golden k.kw", "--dir");
  expect_bad_input("golden k.kw --dir k.kw", "not a folder");
  expect_bad_input("golden k.kw --dir g --kernel absent", "no kernel and no golden matches");
  expect_bad_input("golden k.kw --dir g --target sm_9", "sm_9");
  expect_bad_input("golden k.kw same.kw --dir g", "two kernels are named 'twice'");
}

}  // namespace
}  // namespace kw::test

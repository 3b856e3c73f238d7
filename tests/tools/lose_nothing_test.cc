// No command loses a file, and none says PASS of what it has not checked.
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class LoseNothing : public ToolTest {
 protected:
  LoseNothing() {
    write("f.kw",
          "kernel copy(x: f32[4]) {\n  y = -x\n  return y\n}\n"
          "implement copy from \"copy.cu\" {\n  launch copy(x, y) grid=[1] block=[4]\n}\n");
    write("copy.cu",
          "#include \"blank.h\"\n"
          "__global__ void copy(const float* x, float* y) { y[threadIdx.x] = -x[threadIdx.x]; }\n");
    write("blank.h", "\n");
    write("make.kw", "kernel make() {\n  x = iota([2, 3], axis=1, dtype=f32)\n  return x\n}\n");
  }

  /// The command is refused before it prints or changes anything.
  void expect_refusal(const std::string& arguments, const std::string& message) const {
    const std::string list = "find . ! -name '.*' -printf '%p %i %s %T@\\n' | sort";
    const std::string before = shell(list).out;
    const Outcome outcome = tool(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << arguments;
    EXPECT_EQ(shell(list).out, before) << arguments;
  }
};

TEST_F(LoseNothing, NoFlagWritesOverAnotherKindOfFile) {
  write("package.json", "{\"name\": \"mine\"}\n");
  for (const char* command :
       {"verify f.kw --json", "bench f.kw --markdown", "bench f.kw --csv",
        "bench f.kw --nvbench-json", "report r.json --html", "report r.json --junit",
        "profile f.kw --sample --trace", "health --record", "tune f.kw --db", "merge a.kwdb --db",
        "devices --json"}) {
    for (const char* file : {" k.kw", " package.json"}) {
      expect_refusal(command + std::string(file), "so it is kept");
    }
  }
  write("deep.json",
        "{\"a\":" + std::string(200'000, '[') + std::string(200'000, ']') + ",\"b\":1,\"c\":2}");
  expect_refusal("devices --json deep.json", "so it is kept");
  expect_refusal("verify --json *.kw", "cannot write 'f.kw'");
}

TEST_F(LoseNothing, NorOverOneInAFolderThatItFills) {
  shell("mkdir -p out/twice out/sm_90");
  for (const char* file : {"x.npy", "twice/x.npy", "twice.o", "sm_90/twice.golden"}) {
    write(std::string("out/") + file, "mine");
  }
  write("mine.safetensors", "mine");
  expect_refusal("run make.kw --outputs out", "'out/x.npy': it is not");
  expect_refusal("run make.kw --outputs mine.safetensors", "so it is kept");
  expect_refusal("verify k.kw --save out", "'out/twice/x.npy': it is not");
  expect_refusal("compile k.kw --target sm_90 --output out", "'out/twice.o': it is not");
  expect_refusal("golden k.kw --dir out --update", "twice.golden': it is not");
  expect_refusal("verify k.kw --save f.kw", "Not a directory");
  expect_refusal("verify k.kw --json out", "it is a folder");
}

TEST_F(LoseNothing, NoCommandWritesOverWhatItReads) {
  shell(
      "mkdir runs && kernwright emit k.kw --stage ir --json runs/r.json && ln runs/r.json hard && "
      "ln -s runs/r.json soft && kernwright run make.kw --device reference --outputs in && "
      "kernwright run make.kw --device reference --outputs in.safetensors && mkdir s && "
      "ln -s ../in s/twice && touch t.kwdb");
  write("same.kw", "kernel same(x: f32[2, 3]) {\n  return x\n}\n");
  for (const char* command :
       {"merge runs/r.json --json runs/../runs/r.json", "merge hard --json soft",
        "compare runs runs --json hard", "verify f.kw --json blank.h",
        "golden f.kw --dir g --json blank.h", "verify k.kw --db t.kwdb --json ./t.kwdb",
        "run same.kw --inputs in --outputs in/",
        "run k.kw --kernel twice --inputs in.safetensors --outputs in.safetensors",
        "verify k.kw --inputs in --save s"}) {
    expect_refusal(command, "would replace the input");
  }
  expect_refusal("tune k.kw --db new --json ./new", "two outputs");
}

TEST_F(LoseNothing, ACommandReplacesItsOwnOutputAndABlankFile) {
  for (const char* command :
       {"bench k.kw --kernel twice --counts --no-verify --json r.json --csv r.csv",
        "bench k.kw --kernel twice --counts --no-verify --markdown r.md --nvbench-json n.json",
        "report r.json --html r.html --junit r.xml", "run make.kw --device reference --outputs in",
        "run make.kw --device reference --outputs in.safetensors",
        "emit k.kw --stage ir --json blank.h"}) {
    for (int run = 0; run < 2; ++run) {
      const Outcome outcome = tool(command);
      EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
    }
  }
}

TEST_F(LoseNothing, AUsersFileWithTheNameOfALockStays) {
  write("Cargo.lock", "mine");
  write("a.kwdb", "");
  EXPECT_EQ(tool("merge a.kwdb --db Cargo").status, 0);
  EXPECT_EQ(shell("cat Cargo.lock").out, "mine");
}

TEST_F(LoseNothing, WhatWasNotCheckedDoesNotPass) {
  const auto claims_nothing =
      AllOf(HasSubstr("UNCHECKED"), Not(HasSubstr("PASS")), Not(HasSubstr("passed")));
  EXPECT_THAT(tool("run make.kw --device reference --outputs in --json a.json").out,
              claims_nothing);
  EXPECT_THAT(tool("profile k.kw --kernel twice --device emulator --json b.json").out,
              claims_nothing);
  EXPECT_THAT(tool("bench k.kw --kernel 'row_*' --counts --no-verify --json c.json").out,
              claims_nothing);
  EXPECT_THAT(tool("merge a.json b.json c.json --json all.json").out, HasSubstr(": 4 unchecked"));
  EXPECT_THAT(tool("report all.json --html -").out,
              AllOf(HasSubstr("4 unchecked"), Not(HasSubstr("badge pass"))));
  EXPECT_THAT(tool("bench k.kw --kernel twice --counts").out, HasSubstr("PASS twice"));
}

}  // namespace
}  // namespace kw::test

#include "harness/database/database.h"

#include <thread>

#include "kernwright/kernwright.h"
#include "runtime/compile/compiler.h"
#include "tests/support/kernels.h"
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

TuningEntry entry_for(const std::string& graph, double us, const std::string& schedule = "") {
  return {.key = {graph, "h100", "strict", "generated"},
          .kernel = "k",
          .choice = schedule,
          .us = us,
          .default_us = 9};
}

TuningDatabase database_of(const std::vector<TuningEntry>& entries) {
  TuningDatabase database;
  for (const TuningEntry& entry : entries) database.absorb(entry);
  return database;
}

constexpr std::string_view kVersion1 =
    "kernwright tuning database, version 1\n"
    R"({"graph":"a","target":"h100","math":"strict","code":"generated","kernel":"k","set":"",)"
    R"("us":2.5,"default_us":9.0,"schedule":"1.unroll=2"})"
    "\n"
    R"({"graph":"b","target":"h100","math":"strict","code":"generated","kernel":"k","set":"",)"
    R"("us":9.0,"default_us":9.0,"schedule":""})"
    "\n";

TEST(Database, Version1IsSortedLines) {
  const TuningDatabase database =
      database_of({entry_for("b", 9), entry_for("a", 2.5, "1.unroll=2")});
  EXPECT_EQ(to_string(database), kVersion1);
  std::string from_windows = "\xEF\xBB\xBF";
  for (const char c : kVersion1) from_windows += c == '\n' ? "\r\n\r\n" : std::string(1, c);
  EXPECT_EQ(parse_database("t.kwdb", from_windows), database);
}

TEST(Database, IsParsedAgainOnlyOnceItHasChanged) {
  const TemporaryFolder folder;
  const std::string path = folder / "t.kwdb";
  write_file_atomically(path, kVersion1);
  // A file that has only just changed is not trusted.
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  const auto first = cached_database(path);
  EXPECT_EQ(cached_database(path), first);
  update_database(path, [](TuningDatabase& database) { database.absorb(entry_for("c", 1)); });
  EXPECT_EQ(cached_database(path)->entries.size(), 3);
}

TEST(Database, AMistakeHasItsLine) {
  const std::string text(kVersion1);
  const auto replaced = [&](std::string_view from, std::string_view to) {
    return std::string(text).replace(text.rfind(from), from.size(), to);
  };
  const std::tuple<std::string, const char*, const char*> cases[] = {
      {replaced("version 1", "version 2"), ":1:", "use a newer Kernwright"},
      {text.substr(text.find('{')), ":1:", "starts with"},
      {text.substr(0, text.size() - 5), ":3:", "not a whole JSON object"},
      {replaced("\"us\":9.0", "\"us\":\"9\""), ":3:", "a number for \"us\""},
      {replaced("strict", "lax"), ":3:", "strict or fast"},
      {replaced("\"set\"", "\"note\":1,\"set\""), ":3:", "no \"note\""},
      {text + "<<<<<<< HEAD\n", ":4:", "conflict marker"}};
  for (const auto& [wrong, line, reason] : cases) {
    EXPECT_THAT([text = wrong] { parse_database("t.kwdb", text); },
                ThrowsMessage<InputError>(testing::AllOf(HasSubstr(line), HasSubstr(reason))));
  }
}

TEST(TuningKey, IsOfTheMeaningAndTheLayoutAlone) {
  const auto digest = [](const std::string& input, const std::string& body) {
    return graph_digest(parse_kernel("kernel k(x: " + input + ") {\n" + body + "\nreturn y\n}"));
  };
  const std::string usual = digest("f32[4, 8]", "y = sum(x * x, axis=1)");
  // Stored databases depend on it.
  EXPECT_EQ(usual, "3ee6e0f4a6efe91c");
  EXPECT_EQ(usual, digest("f32[4, 8]", "unused = exp(x)\nsq = x * x\ny = sum(sq, axis=-1)"));
  EXPECT_NE(usual, digest("f32[4, 8]", "y = sum(x * x, axis=0)"));
  EXPECT_NE(usual, digest("f32[4, 9]", "y = sum(x * x, axis=1)"));
  EXPECT_NE(usual, digest("f32[4, 8] strides=[9, 1]", "y = sum(x * x, axis=1)"));
  EXPECT_NE(digest("f32[4]", "y = x * 2"), digest("f32[4]", "y = x * 2.0000002"));
}

class DatabaseFile : public ToolTest {
 protected:
  /// Stores a schedule for `row_sums` of k.kw.
  void store(const std::string& schedule, const std::string& target = "h100") const {
    TuningEntry entry = entry_for(graph_digest(row_sums().graph()), 1, schedule);
    entry.key.target = target;
    entry.kernel = "row_sums";
    write("t.kwdb", to_string(database_of({entry})));
  }
  Kernel row_sums() const { return load_kernels(folder_ / "k.kw").at(0); }

  const std::string path_ = folder_ / "t.kwdb";
};

TEST_F(DatabaseFile, WritersLoseNothingAndReadersSeeNoPart) {
  update_database(path_, [](TuningDatabase&) {});
  const auto add_entries = [&](const std::string& prefix) {
    for (int i = 0; i < 10; ++i) {
      update_database(path_, [&](TuningDatabase& database) {
        database.absorb(entry_for(prefix + std::to_string(i), 1));
      });
      EXPECT_GT(read_database(path_).entries.size(), i);
    }
  };
  {
    const std::jthread a(add_entries, "a");
    const std::jthread b(add_entries, "b");
    add_entries("c");
  }
  EXPECT_EQ(read_database(path_).entries.size(), 30U);
  EXPECT_EQ(shell("ls").out, "k.kw\nt.kwdb\n");
}

TEST_F(DatabaseFile, GitsUnionMergeKeepsBothSidesAndTheFasterOfTwo) {
  if (shell("git --version").status != 0) GTEST_SKIP() << "git is not installed";
  write("base", to_string(database_of({entry_for("a", 5), entry_for("z", 5)})));
  write("t.kwdb",
        to_string(database_of({entry_for("a", 4), entry_for("c", 5), entry_for("z", 5)})));
  write("theirs",
        to_string(database_of({entry_for("a", 3), entry_for("b", 5), entry_for("z", 5)})));
  ASSERT_EQ(shell("git merge-file --union t.kwdb base theirs").status, 0);
  const TuningDatabase wanted =
      database_of({entry_for("a", 3), entry_for("b", 5), entry_for("c", 5), entry_for("z", 5)});
  EXPECT_EQ(read_database(path_), wanted);
  EXPECT_EQ(tool("merge t.kwdb --db t.kwdb").status, 0);
  EXPECT_EQ(read_file(path_), to_string(wanted));
}

TEST_F(DatabaseFile, EveryCommandUsesTheEntry) {
  store("1.threads=2,1.teams=16");
  const std::string flags = " k.kw --kernel row_sums --target sm_90 ";
  EXPECT_EQ(tool("emit" + flags + "--db t.kwdb").out,
            tool("emit" + flags + "--schedule threads=2,teams=16").out);
  EXPECT_NE(tool("emit" + flags + "--db t.kwdb").out, tool("emit" + flags).out);

  const std::string header = R"({"x":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}})";
  write("in.safetensors",
        static_cast<char>(header.size()) + std::string(7, '\0') + header + std::string(24, '\0'));
  for (const std::string command : {"verify --quick", "run --inputs in.safetensors --outputs out",
                                    "bench --counts", "fuzz --shrink --quick"}) {
    const Outcome outcome = tool(command + flags + "--device emulator --db t.kwdb");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("the entry in 't.kwdb' is used")) << command;
  }
  for (const std::string command : {"verify", "run", "emit", "compile", "bench", "compare"}) {
    expect_bad_input(command + " k.kw --db absent.kwdb", "absent.kwdb");
  }
}

TEST_F(DatabaseFile, SoDoesCpp) {
  store("1.threads=2,1.teams=16");
  const Device device = Device::open("emulator");
  const auto source = [&](const KernelOptions& options) {
    return Executable::compile(row_sums(), device, options).source();
  };
  EXPECT_EQ(source({.database = path_}), source({.schedule = "threads=2,teams=16"}));
  const Result result = verify(row_sums(), {.device = "emulator", .codegen = {.database = path_}});
  EXPECT_THAT(result.notes, testing::Contains(HasSubstr("is used")));
}

TEST_F(DatabaseFile, AnEntryThatIsNotUsedSaysWhy) {
  const auto note = [&](const std::string& flags) {
    return tool("emit k.kw --kernel row_sums --stage schedule --db t.kwdb " + flags).out;
  };
  store("1.threads=2");
  EXPECT_THAT(note("--target sm_90 --schedule teams=8"), HasSubstr("a schedule is given"));
  EXPECT_THAT(note("--target sm_80"), HasSubstr("has no entry"));
  EXPECT_THAT(note("--target sm_90 --math fast"), HasSubstr("has no entry"));
  EXPECT_THAT(note("--target sm_90 --set rows=5"), HasSubstr("has no entry"));
  store("1.vector=3");
  EXPECT_THAT(note("--target sm_90"), HasSubstr("is stale, so the default is used"));
}

TEST_F(DatabaseFile, CheckDbKeepsAnEntryForAnUnknownGpuUntilItsKernelChanges) {
  store("1.threads=2", "sm_999/48");
  const Outcome kept = tool("check-db k.kw --db t.kwdb --prune");
  EXPECT_EQ(kept.status, 3);
  EXPECT_THAT(kept.out, HasSubstr("sm_999 is no known target"));
  EXPECT_THAT(read_file(path_), HasSubstr("row_sums"));
  shell("sed -i 's/cols = 3/cols = 4/' k.kw");
  const Outcome changed = tool("check-db k.kw --db t.kwdb");
  EXPECT_EQ(changed.status, 1);
  EXPECT_THAT(changed.out, HasSubstr("the kernel has changed"));
}

TEST_F(DatabaseFile, CheckDbReportsAndPrunesStaleEntries) {
  if (const CompilerStatus nvrtc = compiler_status(Dialect::cuda); !nvrtc.available) {
    GTEST_SKIP() << nvrtc.reason;
  }
  const auto expect_check = [&](int status, const std::string& text) {
    const Outcome outcome = tool("check-db k.kw --db t.kwdb");
    EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr(text));
  };
  store("1.vector=3");
  expect_check(1, "vector");
  store("1.retired_knob=1");
  expect_check(1, "retired_knob");
  store("1.threads=2");
  expect_check(0, "legal and compiled, not run");
  EXPECT_THAT(tool("compile k.kw --kernel row_sums --target sm_90 --db t.kwdb").out,
              HasSubstr("is used"));
  shell("sed -i 's/cols = 3/cols = 4/' k.kw");
  expect_check(1, "the kernel has changed");
  EXPECT_EQ(tool("check-db k.kw --db t.kwdb --prune").status, 0);
  EXPECT_THAT(read_file(path_), Not(HasSubstr("row_sums")));
}

}  // namespace
}  // namespace kw::test

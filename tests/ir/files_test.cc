#include "support/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "tests/ir/helpers.h"

namespace kw::ir_test {
namespace {

class Files : public testing::Test {
 protected:
  ScratchFolder folder;
  std::string path = folder.path("größe 1.bin");
};

TEST_F(Files, KeepEveryByteAndLeaveNothingElse) {
  const std::string binary = std::string("a\0\r\n\xff", 5) + std::string(200000, 'x');
  const std::string_view pieces[] = {binary, "", "end"};
  write_file_atomically(path, pieces);
  EXPECT_EQ(read_file(path), binary + "end");
  write_file_atomically(path, "");
  EXPECT_EQ(read_file(path), "");
  EXPECT_EQ(folder.entry_count(), 1);
}

TEST_F(Files, AnOpenReaderKeepsTheOldContents) {
  write_file_atomically(path, "old");
  const int reader = ::open(path.c_str(), O_RDONLY);
  write_file_atomically(path, "new");
  char seen[4] = {};
  EXPECT_EQ(::read(reader, seen, 3), 3);
  ::close(reader);
  EXPECT_STREQ(seen, "old");
  EXPECT_EQ(read_file(path), "new");
}

TEST_F(Files, RewritingKeepsLinksAndPermissions) {
  const std::string link = folder.path("link");
  write_file_atomically(path, "old");
  ASSERT_EQ(::chmod(path.c_str(), 0750), 0);
  ASSERT_EQ(::symlink(path.c_str(), link.c_str()), 0);
  write_file_atomically(link, "new");
  struct stat status{};
  ASSERT_EQ(::stat(path.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0750U);
  EXPECT_EQ(read_file(path), "new");
}

TEST_F(Files, PipesWork) {
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  const std::jthread writer([&] { write_file_atomically(path, "through"); });
  EXPECT_EQ(read_file(path), "through");
}

TEST_F(Files, ErrorsNameThePathAndTheReason) {
  EXPECT_EQ(input_error([&] { read_file(path); }),
            "cannot read '" + path + "': No such file or directory");
  EXPECT_TRUE(contains(input_error([&] { read_file(folder.path("")); }), "Is a directory"));
  EXPECT_EQ(input_error([&] { write_file_atomically(path + "/file", "x"); }),
            "cannot write '" + path + "/file': No such file or directory");
  EXPECT_TRUE(contains(input_error([&] { write_file_atomically(folder.path(""), "x"); }),
                       "Is a directory"));
  EXPECT_EQ(folder.entry_count(), 0);
}

}  // namespace
}  // namespace kw::ir_test

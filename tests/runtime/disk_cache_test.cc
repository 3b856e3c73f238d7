#include "runtime/compile/disk_cache.h"

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "support/files.h"
#include "tests/runtime/test_support.h"

namespace kw {
namespace {

CachedBytes get(const std::vector<std::string_view>& key, const std::string& fresh = "fresh") {
  return cached(key, [&] { return fresh; });
}

TEST(DiskCache, GivesBackTheStoredBytes) {
  const ScopedCache cache;
  const std::string bytes("a\0b\r\n", 5);
  EXPECT_FALSE(get({"key"}, bytes).hit);
  const CachedBytes again = get({"key"});
  EXPECT_TRUE(again.hit);
  EXPECT_EQ(again.bytes, bytes);
}

TEST(DiskCache, TheBoundariesOfAKeyCount) {
  const ScopedCache cache;
  get({"ab", "c"});
  EXPECT_FALSE(get({"a", "bc"}).hit);
  EXPECT_FALSE(get({"abc"}).hit);
  EXPECT_FALSE(get({"ab", "c", ""}).hit);
}

TEST(DiskCache, ADamagedEntryIsAMissAndIsMended) {
  const ScopedCache cache;
  get({"key"}, "payload");
  const std::string path = cache.entries().at(0);
  const std::string entry = read_file(path);
  for (std::size_t position = 0; position < entry.size(); ++position) {
    std::string flipped = entry;
    flipped[position] ^= 1;
    for (const std::string& damaged : {entry.substr(0, position), flipped}) {
      write_file_atomically(path, damaged);
      ASSERT_FALSE(get({"key"}, "payload").hit) << position;
      ASSERT_EQ(read_file(path), entry);
    }
  }
}

TEST(DiskCache, AFailureIsNotStored) {
  const ScopedCache cache;
  EXPECT_THROW(cached({"key"}, []() -> std::string { throw InputError("no"); }), InputError);
  EXPECT_FALSE(get({"key"}).hit);
}

TEST(DiskCache, WorksWithoutAWritableFolder) {
  const ScopedCache cache;
  write_file_atomically(cache.folder(), "a file, not a folder");
  EXPECT_EQ(get({"key"}, "first").bytes, "first");
  EXPECT_EQ(get({"key"}, "second").bytes, "second");
}

TEST(DiskCache, DefaultsToTheXdgFolder) {
  const ScopedCache cache;
  const ScopedVariable own("KW_CACHE_DIR", "");
  const ScopedVariable xdg("XDG_CACHE_HOME", cache.folder());
  get({"key"});
  EXPECT_THAT(cache.entries(), testing::ElementsAre(cache.folder() + "/kernwright"));
}

TEST(DiskCache, KeepsToItsLimitAndToWhatWasUsedLast) {
  const ScopedCache cache;
  const ScopedVariable limit("KW_CACHE_MB", "1");
  const std::string payload(50'000, 'x');
  get({"favourite"}, payload);
  write_file_atomically(cache.folder() + "/notes.txt", "a user's own");
  for (int key = 0; key < 40; ++key) {
    // A file's times move in steps of some milliseconds.
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    get({std::to_string(key)}, payload);
    ASSERT_TRUE(get({"favourite"}).hit) << key;
  }
  std::size_t bytes = 0;
  for (const std::string& entry : cache.entries()) bytes += std::filesystem::file_size(entry);
  EXPECT_LE(bytes, 1 << 20);
  EXPECT_TRUE(get({"35"}).hit);
  EXPECT_FALSE(get({"0"}).hit);
  EXPECT_EQ(read_file(cache.folder() + "/notes.txt"), "a user's own");

  const ScopedVariable bad("KW_CACHE_MB", "1G");
  EXPECT_ERROR(InputError, get({"key"}), "KW_CACHE_MB");
}

// The parameter is the limit. Under the smaller, each process evicts what the others are reading.
using SharedDiskCache = testing::TestWithParam<int>;
INSTANTIATE_TEST_SUITE_P(, SharedDiskCache, testing::Values(1, 1024));

TEST_P(SharedDiskCache, RacingProcessesSeeOnlyWholeEntries) {
  const ScopedCache cache;
  const ScopedVariable limit("KW_CACHE_MB", std::to_string(GetParam()));
  constexpr int kKeys = 40;
  constexpr std::size_t kBytes = 100'000;
  std::vector<pid_t> children;
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      for (int key = 0; key < kKeys; ++key) {
        const std::string bytes = get({std::to_string(key)}, std::string(kBytes, letter)).bytes;
        if (bytes != std::string(kBytes, bytes[0])) _exit(1);
      }
      _exit(0);
    }
    children.push_back(child);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  if (GetParam() == 1) {
    EXPECT_LE(cache.entries().size(), (1 << 20) / kBytes);
    return;
  }
  EXPECT_EQ(cache.entries().size(), kKeys);
  for (int key = 0; key < kKeys; ++key) EXPECT_TRUE(get({std::to_string(key)}).hit);
}

}  // namespace
}  // namespace kw

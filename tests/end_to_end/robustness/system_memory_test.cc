#include "runtime/device/system_memory.h"

#include <gtest/gtest.h>

#include "support/files.h"
#include "support/folders.h"
#include "tests/harness/verify/temporary_folder.h"

namespace kw::test {
namespace {

class HostMemory : public testing::Test {
 protected:
  HostMemory() { write("proc/meminfo", "MemTotal: 64 kB\nMemAvailable:   8 kB\nSwapFree: 2 kB\n"); }

  void write(const std::string& name, const std::string& text) const {
    make_folder(parent_folder(root_ / name));
    write_file_atomically(root_ / name, text);
  }
  std::optional<double> available() const { return available_system_bytes(root_.path()); }

  TemporaryFolder root_;
};

TEST_F(HostMemory, IsWhatIsAvailableWithSwap) {
  EXPECT_EQ(available(), 10240);
  write("proc/meminfo", "");
  EXPECT_EQ(available(), std::nullopt);
}

TEST_F(HostMemory, TheTightestGroupAboveUsCounts) {
  write("proc/self/cgroup", "0::/slurm/job/step\n");
  write("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/slurm/job/memory.max", "5000\n");
  write("sys/fs/cgroup/slurm/job/memory.stat", "anon 1000\nfile 3000\nanon_thp 7\n");
  write("sys/fs/cgroup/slurm/memory.max", "9000\n");
  EXPECT_EQ(available(), 4000);
}

TEST_F(HostMemory, AContainerOfVersion1SeesItsGroupAtTheTop) {
  write("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  write("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 2000\n");
  EXPECT_EQ(available(), 3000);
}

}  // namespace
}  // namespace kw::test

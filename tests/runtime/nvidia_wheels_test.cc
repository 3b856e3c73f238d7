#include "runtime/device/nvidia_wheels.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "runtime/device/vendor_library.h"
#include "tests/runtime/test_support.h"

namespace kw::test {
namespace {

constexpr const char* kDriverOf12 =
    "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86.10  Release Build\n"
    "GCC version:  gcc version 13.3.0";
constexpr const char* kDriverOf13 =
    "NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.65.06  Sun Jul 27 07:14:19 UTC 2025\n"
    "GCC version:  gcc version 12.2.0";

class NvidiaWheels : public testing::Test {
 protected:
  std::string install(const std::string& part) const {
    std::filesystem::create_directories(folder() + "/" + part);
    return folder() + "/" + part;
  }
  std::string folder() const { return cache_.folder(); }

 private:
  ScopedCache cache_;
};

TEST_F(NvidiaWheels, TheDriverChoosesBetweenTwoVersions) {
  using testing::ElementsAre;
  const std::string of_13 = install("cu13");
  EXPECT_THAT(wheel_roots(folder(), kDriverOf13).before_system, ElementsAre(of_13));
  EXPECT_THAT(wheel_roots(folder(), kDriverOf12).before_system, ElementsAre());
  EXPECT_THAT(wheel_roots(folder(), kDriverOf12).after_system, ElementsAre(of_13));

  const std::string of_12 = install("cuda_nvrtc");
  EXPECT_THAT(wheel_roots(folder(), "").before_system, ElementsAre(of_13));
  EXPECT_THAT(wheel_roots(folder(), kDriverOf13).before_system, ElementsAre(of_13));
  EXPECT_THAT(wheel_roots(folder(), kDriverOf12).before_system, ElementsAre(of_12));
  EXPECT_THAT(wheel_roots(folder(), kDriverOf12).after_system, ElementsAre());
}

TEST_F(NvidiaWheels, AreSearchedForCudaAlone) {
  const std::string root = install("cuda_cupti");
  const ScopedVariable wheels("KW_NVIDIA_WHEELS", "/nonexistent::" + folder());
  EXPECT_THAT(vendor_roots(Dialect::cuda), testing::Contains(root));
  EXPECT_THAT(vendor_roots(Dialect::hip), testing::Not(testing::Contains(root)));
}

}  // namespace
}  // namespace kw::test

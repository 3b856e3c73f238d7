#include "tests/runtime/test_support.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "harness/device/open_device.h"
#include "runtime/compile/compiler.h"
#include "runtime/compile/hiprtc.h"
#include "runtime/compile/nvrtc.h"
#include "tests/runtime/stand_ins/gpu.h"

namespace kw {
namespace {

std::string mixed_root() {
  return testing::TempDir() + "kernwright root " + std::to_string(getpid());
}

}  // namespace

const char* const kTestKernels = R"(
extern "C" __global__ void scale(const float* x, float* y, float factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] * factor;
}
extern "C" __global__ void take_ticket(int* counter) { *counter += 1; }
extern "C" __global__ void return_ticket(int* counter, int* taken) {
  *taken = *counter;
  *counter = 0;
}
extern "C" __global__ void add_scalars(double* sum, signed char a, short b, long long c, double d) {
  *sum = a + b + static_cast<double>(c) + d;
}
extern "C" __global__ void through_shared(int* out, int last) {
  extern __shared__ int tile[];
  if (threadIdx.x == 1) tile[last] = last;
  __syncthreads();
  if (threadIdx.x == 0) *out = tile[last];
}
)";

Program scale_program(const Target& target) {
  const auto scale = [](std::uint32_t from, std::uint32_t to, double factor) {
    return Launch{"scale",
                  {BufferArgument{from}, BufferArgument{to},
                   Scalar::from_double(DType::f32, factor), Scalar::from_int(DType::i32, 100)},
                  {2},
                  {64}};
  };
  return {"triple",
          target,
          kTestKernels,
          {{"x", BufferRole::input, DType::f32, 100},
           {"y", BufferRole::output, DType::f32, 100},
           {"partial", BufferRole::scratch, DType::f32, 100}},
          {scale(0, 2, -2), scale(2, 1, -1.5)}};
}

Program ticket_program(const Target& target) {
  return {"tickets",
          target,
          kTestKernels,
          {{"taken", BufferRole::output, DType::i32, 1},
           {"counter", BufferRole::zeroed, DType::i32, 1}},
          {{"take_ticket", {BufferArgument{1}}},
           {"return_ticket", {BufferArgument{1}, BufferArgument{0}}}}};
}

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : name_(name) {
  if (const char* previous = std::getenv(name)) previous_ = previous;
  setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
  if (previous_) {
    setenv(name_, previous_->c_str(), 1);
  } else {
    unsetenv(name_);
  }
}

ScopedCache::ScopedCache()
    : folder_(testing::TempDir() + "kernwright cache " + std::to_string(getpid())),
      variable_("KW_CACHE_DIR", folder_) {
  std::filesystem::remove_all(folder_);
}

ScopedCache::~ScopedCache() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::vector<std::string> ScopedCache::entries() const {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    paths.push_back(entry.path());
  }
  return paths;
}

std::string stand_in_root(const std::string& name) { return KW_STAND_INS "/" + name; }

bool has_stand_in(const std::string& root, const std::string& library) {
  return std::filesystem::exists(stand_in_root(root) + "/lib/" + library);
}

void OnDevice::SetUp() {
  const DeviceSpec spec = parse_device_spec(GetParam().spec);
  if (const char* library = GetParam().stand_in) {
    if (!has_stand_in("gpu", library)) GTEST_SKIP() << "no headers to build " << library << " with";
    const bool cuda = spec.kind == DeviceKind::cuda;
    const CompilerStatus compiler = compiler_status(cuda ? Dialect::cuda : Dialect::hip);
    if (!compiler.available) GTEST_SKIP() << compiler.reason;
    // The stand-ins, beside the compiler that the other tests use: two ROCm releases do not mix.
    const std::string folder = mixed_root() + "/lib";
    std::filesystem::create_directories(folder);
    for (const auto& file : std::filesystem::directory_iterator(stand_in_root("gpu") + "/lib")) {
      std::filesystem::create_symlink(file, folder / file.path().filename());
    }
    std::filesystem::create_symlink(cuda ? find_nvrtc() : find_hiprtc(),
                                    folder + (cuda ? "/libnvrtc.so.13" : "/libhiprtc.so.7"));
    root_.emplace(cuda ? "KW_CUDA_ROOT" : "KW_HIP_ROOT", mixed_root());
    stand_in::gpu() = {};
    stand_in::current_device() = -1;
    device = open_device(spec);
  } else {
    try {
      device = open_device(spec);
    } catch (const UnavailableError& error) {
      GTEST_SKIP() << error.what();
    }
  }
  if (spec.kind == DeviceKind::emulator) return;
  if (const CompilerStatus compiler = compiler_status(target()); !compiler.available) {
    GTEST_SKIP() << compiler.reason;
  }
}

void OnDevice::TearDown() {
  device.reset();
  if (root_) {
    std::filesystem::remove_all(mixed_root());
    EXPECT_EQ(stand_in::gpu().live_handles, 0);
  }
}

}  // namespace kw

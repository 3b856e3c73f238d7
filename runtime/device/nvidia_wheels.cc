#include "runtime/device/nvidia_wheels.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include <cstdlib>

namespace kw {
namespace {

/// The release is the first word that starts like 570.86.
bool is_before_cuda_13(llvm::StringRef driver) {
  constexpr int kFirstOfCuda13 = 580;
  for (llvm::StringRef word : llvm::split(driver, ' ')) {
    int release = 0;
    if (!word.consumeInteger(10, release) && word.starts_with(".")) return release < kFirstOfCuda13;
  }
  return false;
}

std::vector<std::string> existing_parts(llvm::StringRef folders,
                                        std::initializer_list<const char*> parts) {
  std::vector<std::string> found;
  for (const llvm::StringRef folder : llvm::split(folders, ':')) {
    for (const char* part : parts) {
      const std::string root = folder.str() + "/" + part;
      if (!folder.empty() && llvm::sys::fs::is_directory(root)) found.push_back(root);
    }
  }
  return found;
}

}  // namespace

WheelRoots wheel_roots(std::string_view folders, std::string_view driver) {
  const auto of_12 =
      existing_parts(folders, {"cuda_nvrtc", "cuda_cupti", "cuda_nvcc", "cuda_runtime"});
  auto of_13 = existing_parts(folders, {"cu13"});
  if (is_before_cuda_13(driver)) {
    if (!existing_parts(folders, {"cuda_nvrtc"}).empty()) of_13.clear();
    return {of_12, of_13};
  }
  return of_13.empty() ? WheelRoots{of_12, {}} : WheelRoots{of_13, of_12};
}

WheelRoots wheel_roots() {
  const char* folders = std::getenv("KW_NVIDIA_WHEELS");
  if (folders == nullptr) return {};
  static const std::string kDriver = [] {
    const auto file = llvm::MemoryBuffer::getFileAsStream("/proc/driver/nvidia/version");
    return file ? (*file)->getBuffer().str() : "";
  }();
  return wheel_roots(folders, kDriver);
}

}  // namespace kw

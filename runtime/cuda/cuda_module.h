#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "runtime/cuda/driver.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// What a KernelHandle points to. Its methods need its context to be current.
class CudaKernel {
 public:
  CudaKernel(const CudaDriver& driver, CUfunction function, std::string name);

  void launch(const LaunchShape& shape, void** arguments, CUstream stream);
  std::optional<std::vector<std::size_t>> parameter_sizes();

 private:
  void allow_dynamic_shared(std::uint32_t bytes);

  const CudaDriver& driver_;
  CUfunction function_;
  std::string name_;
  std::mutex mutex_;
  std::atomic<std::uint32_t> dynamic_shared_limit_ = 0;
  std::atomic<bool> allows_large_clusters_ = false;
  std::optional<std::vector<std::size_t>> parameter_sizes_;
};

class CudaModule final : public Module {
 public:
  /// Throws InputError if the driver rejects the image.
  CudaModule(const CudaDriver& driver, CUcontext context, const Binary& binary);
  ~CudaModule() override;

  KernelHandle kernel(const std::string& name) override;
  std::optional<std::vector<std::size_t>> parameter_sizes(KernelHandle kernel) override;

 private:
  const CudaDriver& driver_;
  CUcontext context_;
  CUmodule module_ = nullptr;
  std::mutex mutex_;
  std::map<std::string, CudaKernel> kernels_;
};

}  // namespace kw

#include "runtime/cuda/cuda_module.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

#include "kernwright/error.h"
#include "runtime/compile/compiler.h"
#include "runtime/cuda/capture.h"
#include "runtime/device/launch_checks.h"

namespace kw {
namespace {

/// A driver may refuse a sound cubin from a later major version of CUDA as if it were damaged.
void blame_old_driver(const CudaDriver& driver, const std::string& message) {
  const decltype(&cuDriverGetVersion) get_version = driver.library.find("cuDriverGetVersion");
  int version = 0;
  if (get_version == nullptr || get_version(&version) != CUDA_SUCCESS) return;
  const std::string compiler = compiler_status(Dialect::cuda).version;
  int compiler_major = 0;
  std::from_chars(compiler.data() + (compiler.rfind(' ') + 1), compiler.data() + compiler.size(),
                  compiler_major);
  if (version / 1000 >= compiler_major) return;
  throw UnavailableError(
      fmt::format("{}\nThe driver is for CUDA {}.{}, which is too old for {}: update it, or set "
                  "KW_CUDA_ROOT to a toolkit of CUDA {}",
                  message, version / 1000, version % 1000 / 10, compiler, version / 1000));
}

}  // namespace

CudaKernel::CudaKernel(const CudaDriver& driver, CUfunction function, std::string name)
    : driver_(driver), function_(function), name_(std::move(name)) {
  int limit = 0;
  driver.require(
      driver.function_attribute(&limit, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function),
      "querying a kernel");
  dynamic_shared_limit_ = limit;
}

// A kernel must opt in to more than 48 KiB. The limit only rises, so launches need no lock.
void CudaKernel::allow_dynamic_shared(std::uint32_t bytes) {
  if (bytes <= dynamic_shared_limit_) return;
  const std::lock_guard lock(mutex_);
  if (bytes <= dynamic_shared_limit_) return;
  driver_.require(driver_.function_set(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       static_cast<int>(bytes)),
                  fmt::format("giving '{}' {} bytes of dynamic shared memory", name_, bytes));
  dynamic_shared_limit_ = bytes;
}

void CudaKernel::launch(const LaunchShape& shape, void** arguments, CUstream stream) {
  allow_dynamic_shared(shape.dynamic_shared_bytes);
  if (shape.cluster.volume() > kPortableClusterBlocks && !allows_large_clusters_) {
    driver_.require(
        driver_.function_set(function_, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
        fmt::format("giving '{}' clusters of {} blocks", name_, shape.cluster.volume()));
    allows_large_clusters_ = true;
  }
  std::array<CUlaunchAttribute, 3> attributes{};
  unsigned count = 0;
  if (shape.cluster.volume() > 1) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {shape.cluster.x, shape.cluster.y, shape.cluster.z};
  }
  if (shape.dependence == Dependence::overlapped) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attributes[count++].value.programmaticStreamSerializationAllowed = 1;
  }
  if (shape.cooperative) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[count++].value.cooperative = 1;
  }
  const CUlaunchConfig config = {.gridDimX = shape.grid.x,
                                 .gridDimY = shape.grid.y,
                                 .gridDimZ = shape.grid.z,
                                 .blockDimX = shape.block.x,
                                 .blockDimY = shape.block.y,
                                 .blockDimZ = shape.block.z,
                                 .sharedMemBytes = shape.dynamic_shared_bytes,
                                 .hStream = stream,
                                 .attrs = count == 0 ? nullptr : attributes.data(),
                                 .numAttrs = count};
  const CUresult result = driver_.launch(&config, function_, arguments, nullptr);
  if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) refuse_cooperative_grid(name_, shape);
  if (result != CUDA_SUCCESS) driver_.fail(result, fmt::format("launching '{}'", name_));
}

std::optional<std::vector<std::size_t>> CudaKernel::parameter_sizes() {
  const std::lock_guard lock(mutex_);
  if (parameter_sizes_ || driver_.function_parameter == nullptr) return parameter_sizes_;
  std::vector<std::size_t> sizes;
  while (true) {
    std::size_t offset = 0;
    std::size_t bytes = 0;
    const CUresult result = driver_.function_parameter(function_, sizes.size(), &offset, &bytes);
    if (result == CUDA_ERROR_INVALID_VALUE) break;
    driver_.require(result, "querying a kernel");
    sizes.push_back(bytes);
  }
  return parameter_sizes_ = std::move(sizes);
}

CudaModule::CudaModule(const CudaDriver& driver, CUcontext context, const Binary& binary)
    : driver_(driver), context_(context) {
  if (binary.kind != BinaryKind::cubin && binary.kind != BinaryKind::ptx) {
    throw InputError("an NVIDIA GPU loads only a cubin or PTX");
  }
  const ContextScope scope(driver, context);
  std::array<char, 4096> log{};
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values = {log.data(), reinterpret_cast<void*>(log.size() - 1)};
  const CUresult result = driver.module_load(&module_, binary.bytes.c_str(), options.size(),
                                             options.data(), values.data());
  if (result == CUDA_SUCCESS) return;
  const std::string message = fmt::format("the driver rejected the module: {}{}{}",
                                          driver.describe(result), log[0] ? "\n" : "", log.data());
  if (binary.kind == BinaryKind::cubin && result != CUDA_ERROR_OUT_OF_MEMORY) {
    blame_old_driver(driver, message);
  }
  switch (result) {
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_INVALID_SOURCE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
      throw InputError(message);
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
      throw UnavailableError(message);
    default:
      driver.fail(result, "loading a module");
  }
}

CudaModule::~CudaModule() { free_later(context_, module_); }

KernelHandle CudaModule::kernel(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (const auto found = kernels_.find(name); found != kernels_.end()) return &found->second;
  const ContextScope scope(driver_, context_);
  // The driver may load the kernel only now.
  const RelaxedCapture relaxed(driver_);
  CUfunction function = nullptr;
  const CUresult result = driver_.module_function(&function, module_, name.c_str());
  if (result == CUDA_ERROR_NOT_FOUND) throw InputError("the module has no kernel '" + name + "'");
  driver_.require(result, "loading '" + name + "'");
  return &kernels_.try_emplace(name, driver_, function, name).first->second;
}

std::optional<std::vector<std::size_t>> CudaModule::parameter_sizes(KernelHandle kernel) {
  const ContextScope scope(driver_, context_);
  return static_cast<CudaKernel*>(kernel)->parameter_sizes();
}

}  // namespace kw

#include "runtime/cuda/counters/cupti_profiler.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <exception>

#include "kernwright/error.h"

namespace kw {
namespace {

std::string_view fix_for(CUptiResult result) {
  switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return "; run as root or with CAP_SYS_ADMIN, or load the nvidia module with "
             "NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return "; the host must enable profiling for this virtual GPU, or pass the whole GPU through";
    case CUPTI_ERROR_HARDWARE_BUSY:
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return "; end the other profiler or session, or pause DCGM (`dcgmi profile --pause`)";
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
      return "; use a GPU that is not in confidential-computing mode";
    case CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED:
      return "; use a GPU that is not split by MIG";
    case CUPTI_ERROR_INVALID_CHIP_NAME:
    case CUPTI_ERROR_NOT_COMPATIBLE:
    case CUPTI_ERROR_NOT_INITIALIZED:
    case CUPTI_ERROR_NOT_SUPPORTED:
      return "; set KW_CUDA_ROOT to a toolkit that suits this GPU and its driver";
    default:
      return "";
  }
}

struct SanitizerConflict : std::exception {};

bool has_sanitizer() {
  return dlsym(RTLD_DEFAULT, "__asan_init") != nullptr ||
         dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
}

std::string with_helpers_loaded(std::string path) {
  for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"}) {
    if (load_beside(path, name) && has_sanitizer()) throw SanitizerConflict();
  }
  return path;
}

}  // namespace

const CuptiProfiler& CuptiProfiler::get() {
  try {
    return load_once<CuptiProfiler>(
        find_vendor_library(Dialect::cuda, "CUPTI", {"libcupti.so.13", "libcupti.so.12"}));
  } catch (const SanitizerConflict&) {
    throw UnavailableError(
        "CUPTI's counters need a program built without ASan or TSan: it opens its helpers with "
        "RTLD_DEEPBIND, on which they end the process");
  } catch (const UnavailableError& error) {
    throw UnavailableError(fmt::format(
        "{}; counters need CUPTI 12.6 or later: set KW_CUDA_ROOT to a CUDA toolkit that has it",
        error.what()));
  }
}

CuptiProfiler::CuptiProfiler(const std::string& path) : library(with_helpers_loaded(path)) {}

void CuptiProfiler::require(CUptiResult result, std::string_view action) const {
  if (result == CUPTI_SUCCESS) return;
  const char* text = nullptr;
  result_string(result, &text);
  throw UnavailableError(fmt::format("CUPTI cannot {}: {} ({}){}", action,
                                     text != nullptr ? text : "error", static_cast<int>(result),
                                     fix_for(result)));
}

}  // namespace kw

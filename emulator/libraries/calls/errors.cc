#include <dlfcn.h>

#include <map>
#include <string>

#include "emulator/libraries/calls/entry.h"

// The last error, the names of errors, and calls that are looked up by name.
namespace kw::libraries {
namespace {

struct ErrorName {
  int code;
  const char* name;
};

// The build writes both lists from the headers.
#define KW_ERROR(name) {name, #name},
constexpr ErrorName kRuntimeErrors[] = {
#include "runtime_errors.inc"
};
constexpr ErrorName kDriverErrors[] = {
#include "driver_errors.inc"
};
#undef KW_ERROR

const char* name_in(std::span<const ErrorName> names, int code) {
  const auto found = std::ranges::find(names, code, &ErrorName::code);
  return found == names.end() ? nullptr : found->name;
}

/// What CUDA 13 returns: programs print these, and their tests may match them. A code that no call
/// here returns goes by its name.
const char* text_of(int code, const char* name) {
  static const auto* const texts = new std::map<int, const char*>{
      {0, "no error"},
      {1, "invalid argument"},
      {2, "out of memory"},
      {3, "initialization error"},
      {9, "invalid configuration argument"},
      {12, "invalid pitch argument"},
      {13, "invalid device symbol"},
      {21, "invalid copy direction for memcpy"},
      {98, "invalid device function"},
      {101, "invalid device ordinal"},
      {200, "device kernel image is invalid"},
      {201, "invalid device context"},
      {209, "no kernel image is available for execution on the device"},
      {218, "a PTX JIT compilation failed"},
      {400, "invalid resource handle"},
      {401, "the operation cannot be performed in the present state"},
      {500, "named symbol not found"},
      {600, "device not ready"},
      {700, "an illegal memory access was encountered"},
      {701, "too many resources requested for launch"},
      {704, "peer access is already enabled"},
      {705, "peer access has not been enabled"},
      {710, "device-side assert triggered"},
      {712, "part or all of the requested memory range is already mapped"},
      {713, "pointer does not correspond to a registered memory region"},
      {720, "too many blocks in cooperative launch"},
      {801, "operation not supported"},
      {900, "operation not permitted when stream is capturing"},
      {901, "operation failed due to a previous error during capture"},
      {902, "operation would result in a merge of separate capture sequences"},
      {903, "capture was not ended in the same stream as it began"},
      {904, "capturing stream has unjoined work"},
      {905, "dependency created on uncaptured work in another stream"},
      {906, "operation would make the legacy stream depend on a capturing blocking stream"},
      {907, "operation not permitted on an event last recorded in a capturing stream"},
      {910,
       "the graph update was not performed because it included changes which violated constraints "
       "specific to instantiated graph update"},
      {912, "a kernel launch error has occurred due to cluster misconfiguration"},
      {999, "unknown error"},
  };
  return name == nullptr || !texts->contains(code) ? name : texts->at(code);
}

void get_error_name(CUresult code, const char** name) {
  give(name, name_in(kDriverErrors, code));
  require(*name != nullptr);
}
KW_DRIVER(cuGetErrorName, get_error_name)

void get_error_text(CUresult code, const char** text) {
  give(text, text_of(code, name_in(kDriverErrors, code)));
  require(*text != nullptr);
}
KW_DRIVER(cuGetErrorString, get_error_text)

/// The newest form of the call that a program of that release can expect.
void* find_call(const std::string& name, int release, bool per_thread) {
  // Forms that came after CUDA 11.3, and did not replace the one before.
  static const auto* const since = new std::map<std::string, int>{
      {"cuCtxCreate_v3", 11040},        {"cuCtxCreate_v4", 12050},
      {"cuCtxGetDevice_v2", 13000},     {"cuCtxSynchronize_v2", 13000},
      {"cuGetProcAddress_v2", 12000},   {"cuGraphAddDependencies_v2", 12030},
      {"cuGraphGetEdges_v2", 12030},    {"cuMemAdvise_v2", 12020},
      {"cuMemPrefetchAsync_v2", 12020}, {"cuStreamGetCaptureInfo_v3", 12030},
      {"cuStreamGetCtx_v2", 12050}};
  Dl_info self{};
  dladdr(static_cast<const void*>(&since), &self);
  static void* const library = dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  for (const char* suffix : {"_v4", "_v3", "_v2", ""}) {
    const std::string symbol = name + suffix;
    if (since->contains(symbol) && release < since->at(symbol)) continue;
    void* call = per_thread ? dlsym(library, (symbol + "_ptsz").c_str()) : nullptr;
    if (call == nullptr) call = dlsym(library, symbol.c_str());
    if (call != nullptr) return call;
  }
  return nullptr;
}

void get_call(const char* name, void** call, int release, std::uint64_t flags, int* status) {
  require(name != nullptr);
  const bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ||
                          (flags == 0 && current_call().per_thread);
  give(call, find_call(name, release, per_thread));
  give_if_asked(status, *call == nullptr ? CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND : 0);
}
KW_DRIVER(cuGetProcAddress_v2, get_call)
KW_EXPORT(runtime, cudaGetDriverEntryPointByVersion, get_call)

void get_newest_call(const char* name, void** call, std::uint64_t flags, int* status) {
  get_call(name, call, CUDA_VERSION, flags, status);
}
KW_EXPORT(runtime, cudaGetDriverEntryPoint, get_newest_call)

#undef cuGetProcAddress
void get_call_or_refuse(const char* name, void** call, int release, std::uint64_t flags) {
  get_call(name, call, release, flags, nullptr);
  require(*call != nullptr, Code::not_found);
}
KW_EXPORT(driver, cuGetProcAddress, get_call_or_refuse)

Code& last_error() {
  const std::lock_guard lock(machine().mutex);
  machine().unseen_refusals.erase(&this_thread());
  return this_thread().last_error;
}

}  // namespace

extern "C" {

cudaError_t cudaGetLastError() {
  return static_cast<cudaError_t>(std::exchange(last_error(), Code::success));
}
cudaError_t cudaPeekAtLastError() { return static_cast<cudaError_t>(last_error()); }
int hipGetLastError() { return cudaGetLastError(); }
int hipPeekAtLastError() { return cudaPeekAtLastError(); }

const char* cudaGetErrorName(cudaError_t error) {
  const char* name = name_in(kRuntimeErrors, error);
  return name == nullptr ? "unrecognized error code" : name;
}

const char* cudaGetErrorString(cudaError_t error) {
  return text_of(error, cudaGetErrorName(error));
}

}  // extern "C"

}  // namespace kw::libraries

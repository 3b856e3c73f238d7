#include "emulator/libraries/calls/entry.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cfenv>
#include <filesystem>

#include "kernwright/error.h"
#include "support/text.h"

namespace kw::libraries {
namespace {

class Inside {
 public:
  Inside() {
    // A program that is linked with -ffast-math flushes subnormals, and its kernels must not.
    std::fegetenv(&programs_);
    std::fesetenv(FE_DFL_ENV);
    machine().guard.enter();
  }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
  ~Inside() {
    machine().guard.leave();
    std::fesetenv(&programs_);
  }

 private:
  std::fenv_t programs_ = {};
};

Code run_body(const Call& call, const std::function<void()>& body) {
  Machine& gpu = machine();
  try {
    gpu.is_initialized |= call.api != Api::driver;
    require(gpu.is_initialized ||
                is_one_of(call.name, {"cuInit", "cuDriverGetVersion", "cuGetProcAddress",
                                      "cuGetErrorName", "cuGetErrorString"}),
            Code::not_initialized);
    body();
    return Code::success;
  } catch (const Refusal& refusal) {
    return refusal.code;
  } catch (const UnavailableError& error) {
    gpu.journal.end("unsupported", error.what());
  } catch (const InputError& error) {
    // The real library might take it, so the program is not told that it is wrong.
    gpu.journal.end("unsupported", fmt::format("{} cannot read the program's device code: {}",
                                               call.name, error.what()));
  } catch (const std::bad_alloc&) {
    gpu.journal.end("unavailable", "not enough host memory");
  } catch (const std::exception& error) {
    gpu.journal.end("internal_error", fmt::format("in {}: {}", call.name, error.what()));
  }
}

}  // namespace

int enter(const Call& call, const std::function<void()>& body) {
  Machine& gpu = machine();
  const std::lock_guard lock(gpu.mutex);
  current_call() = call;
  const Inside inside;
  gpu.follow_loan();
  const Code code = run_body(call, body);
  if (std::string_view(call.name).ends_with("LaunchKernel")) this_thread().is_in_stub = false;
  if (code != Code::success && call.api != Api::driver &&
      !std::string_view(call.name).starts_with("hiprtc"))
    this_thread().last_error = code;
  return static_cast<int>(code);
}

extern "C" void kw_lacks(const char* name) {
  const std::lock_guard lock(machine().mutex);
  current_call() = {name};
  Journal& journal = machine().journal;
  journal.end("unsupported",
              fmt::format("sanitize lacks {}\nrun the tests that need it on a GPU, and leave them "
                          "out here",
                          journal.this_call()));
}

/// NVIDIA's own libraries ask for tables that are not documented, and we have none.
extern "C" CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*name*/) {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  const std::string file =
      std::filesystem::path(caller.dli_fname == nullptr ? "" : caller.dli_fname).filename();
  // These do without.
  for (const char* library : {"libnvrtc", "libnvJitLink", "libnvvm"}) {
    if (file.starts_with(library)) return CUDA_ERROR_NOT_SUPPORTED;
  }
  const std::lock_guard lock(machine().mutex);
  for (const char* library : {"libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver",
                              "libcusparse", "libcutensor", "libcupti", "libnccl", "libnpp"}) {
    if (!file.starts_with(library)) continue;
    machine().journal.end("unsupported",
                          fmt::format("the program uses {}, a closed library that runs only on "
                                      "NVIDIA's driver; leave out the tests that need it",
                                      file));
  }
  machine().journal.end(
      "unsupported",
      fmt::format("'{}' has NVIDIA's libcudart linked statically, which runs only on NVIDIA's "
                  "driver; link it with -cudart shared, or in CMake set "
                  "CMAKE_CUDA_RUNTIME_LIBRARY to Shared",
                  file));
}

}  // namespace kw::libraries

#include "runtime/launch/call_launcher.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <map>
#include <mutex>

#include "kernwright/error.h"
#include "runtime/compile/compile_cuda.h"
#include "runtime/device/host_code_device.h"
#include "runtime/device/unsupported_error.h"
#include "runtime/device/vendor_library.h"
#include "runtime/foreign/call_wrapper.h"
#include "runtime/foreign/compiler_folder.h"
#include "support/digest.h"

namespace kw {
namespace {

/// The program with only its fills, or only its copies.
Program without_calls(const Program& program, bool keeps_fills) {
  Program rest{.name = program.name, .target = program.target, .buffers = program.buffers};
  for (Buffer& buffer : rest.buffers)
    keeps_fills ? buffer.copied_from.reset() : buffer.fill.reset();
  return rest;
}

/// It stays loaded, since CUDA keeps pointers into it.
foreign::CallEntry* load_calls(const std::string& library) {
  static std::mutex mutex;
  static auto* const loaded = new std::map<std::string, foreign::CallEntry*>;
  const std::lock_guard lock(mutex);
  const std::string name = digest({library});
  if (!loaded->contains(name)) {
    const CompilerFolder folder;
    void* handle = dlopen(folder.write(name + ".so", library).c_str(), RTLD_NOW);
    if (handle == nullptr) {
      throw InputError(
          fmt::format("the host code does not load: {}; name the file that defines what is "
                      "missing after 'from'",
                      folder.without_path(dlerror())));
    }
    (*loaded)[name] = reinterpret_cast<foreign::CallEntry*>(dlsym(handle, foreign::kCallEntry));
  }
  return loaded->at(name);
}

HostCallable compile_calls(DeviceBackend& device, const Program& program) {
  if (program.target.dialect != Dialect::cuda)
    throw UnsupportedError("'call' runs only CUDA's host code; for HIP, write each 'launch'");
  std::string host_library;
  if (const auto* emulated = dynamic_cast<const HostCodeDevice*>(&device)) {
    host_library = SharedLibrary(emulated->host_library()).path();
  } else {
    // For host code that calls the driver too.
    dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  }
  const std::string library = foreign::compile_host_library(program, host_library);
  foreign::CallEntry* entry =
      located_at(program.launches[0].location, [&] { return load_calls(library); });
  return [entry, ordinal = device.info().ordinal](std::span<void* const> buffers, void* stream) {
    if (const char* error = entry(buffers.data(), stream, ordinal))
      throw ExecutionError(fmt::format("the call has failed: {}", error));
  };
}

}  // namespace

CallLauncher::CallLauncher(DeviceBackend& device, const Program& program)
    : HostLauncher(device, without_calls(program, /*keeps_fills=*/true)),
      device_(device),
      buffers_(program.buffers),
      call_(program.callable ? program.callable : compile_calls(device, program)),
      copies_(device, without_calls(program, /*keeps_fills=*/false)) {}

void CallLauncher::run(std::span<void* const> buffers, StreamHandle stream) const {
  HostLauncher::run(buffers, stream);
  try {
    if (auto* emulated = dynamic_cast<HostCodeDevice*>(&device_)) {
      std::vector<std::span<std::byte>> memory;
      for (std::size_t index = 0; index < buffers_.size(); ++index) {
        if (buffers_[index].role == BufferRole::scalar || buffers_[index].bytes() == 0) continue;
        memory.emplace_back(static_cast<std::byte*>(buffers[index]), buffers_[index].bytes());
      }
      emulated->run_host_code(memory, [&] { call_(buffers, nullptr); });
    } else {
      call_(buffers, stream);
    }
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw ExecutionError(fmt::format("the call has thrown: {}", error.what()));
  }
  copies_.run(buffers, stream);
}

}  // namespace kw

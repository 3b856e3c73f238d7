#include "runtime/launch/host_launcher.h"

#include <exception>
#include <utility>

#include "runtime/device/launch_checks.h"
#include "runtime/launch/host_module.h"
#include "support/check.h"

namespace kw {
namespace {

// The module's interface is C, so an exception waits here while its frame returns.
thread_local std::exception_ptr pending_error;

template <class Call>
int status_of(Call call) noexcept {
  try {
    call();
    return 0;
  } catch (...) {
    pending_error = std::current_exception();
    return 1;
  }
}

Dim3 to_dim3(const std::uint32_t (&extents)[3]) { return {extents[0], extents[1], extents[2]}; }

int launch(void* device, void* kernel, const HostLaunchShape* shape, void** arguments,
           void* stream) {
  return status_of([&] {
    static_cast<DeviceBackend*>(device)->launch(
        kernel,
        {to_dim3(shape->grid), to_dim3(shape->block), to_dim3(shape->cluster),
         shape->dynamic_shared_bytes,
         shape->overlapped != 0 ? Dependence::overlapped : Dependence::serial,
         shape->cooperative != 0},
        arguments, stream);
  });
}

DType unsigned_type(std::uint32_t bytes) {
  if (bytes == 1) return DType::u8;
  if (bytes == 2) return DType::u16;
  return bytes == 4 ? DType::u32 : DType::u64;
}

int fill(void* device, void* to, std::uint64_t bits, std::uint32_t element_bytes,
         std::uint64_t count, void* stream) {
  return status_of([&] {
    static_cast<DeviceBackend*>(device)->fill(to, {unsigned_type(element_bytes), bits}, count,
                                              stream);
  });
}

int copy_bytes(void* device, void* to, const void* from, std::uint64_t bytes, void* stream) {
  return status_of([&] {
    static_cast<DeviceBackend*>(device)->copy(to, const_cast<void*>(from), bytes, stream);
  });
}

int encode_map(void* device, void* map) {
  return status_of([&] { static_cast<DeviceBackend*>(device)->encode_tensor_map(map); });
}

}  // namespace

HostLauncher::HostLauncher(DeviceBackend& device, const Program& program)
    : table_{&device, launch, fill, copy_bytes, encode_map},
      names_(launched_kernels(program)),
      kernels_(names_.size()),
      object_(host_module_object(program), symbols()),
      entry_(reinterpret_cast<HostEntry*>(object_.find(kHostEntrySymbol))) {
  check(entry_ != nullptr, "a host module defines its entry point");
}

std::vector<JitSymbol> HostLauncher::symbols() const {
  std::vector<JitSymbol> table = {{std::string(kHostTableSymbol), &table_}};
  for (std::size_t index = 0; index < names_.size(); ++index) {
    table.push_back({std::string(kHostKernelPrefix) + names_[index],
                     static_cast<const void*>(&kernels_[index])});
  }
  return table;
}

void HostLauncher::bind(Module& module) {
  for (std::size_t index = 0; index < names_.size(); ++index) {
    kernels_[index] = module.kernel(names_[index]);
  }
}

void HostLauncher::run(std::span<void* const> buffers, StreamHandle stream) const {
  const int status = entry_(buffers.data(), buffers.size(), stream);
  check(status != kHostWrongCount, "a host module is given all its buffers");
  if (status != 0) std::rethrow_exception(std::exchange(pending_error, nullptr));
}

}  // namespace kw

#include "kernwright/device.h"

#include <fmt/core.h>

#include <vector>

#include "harness/device/open_device.h"
#include "kernwright/error.h"
#include "runtime/compile/module_image.h"
#include "runtime/device/device_access.h"
#include "runtime/device/handles.h"
#include "runtime/device/launch_checks.h"

namespace kw {

// In each state the device comes first, so that it is closed last.

struct Device::State {
  std::shared_ptr<DeviceBackend> device;
};

struct DeviceBuffer::State {
  std::shared_ptr<DeviceBackend> device;
  DeviceMemory memory;
};

struct DeviceStream::State {
  std::shared_ptr<DeviceBackend> device;
  Stream stream;
};

struct DeviceEvent::State {
  std::shared_ptr<DeviceBackend> device;
  Event event;
};

struct DeviceModule::State {
  std::shared_ptr<DeviceBackend> device;
  std::unique_ptr<Module> module;
};

namespace {

void* start_of_range(const DeviceBuffer& buffer, const void* host, std::size_t bytes,
                     std::size_t offset) {
  if (offset > buffer.bytes() || bytes > buffer.bytes() - offset) {
    throw InputError(fmt::format("{} bytes at offset {} are not within a buffer of {} bytes", bytes,
                                 offset, buffer.bytes()));
  }
  if (host == nullptr && bytes != 0) throw InputError("a copy was given a null host pointer");
  return static_cast<char*>(buffer.data()) + offset;
}

Dim3 to_dim3(const LaunchOptions::Extents& extents) { return {extents.x, extents.y, extents.z}; }

}  // namespace

DeviceBuffer::DeviceBuffer(std::shared_ptr<State> state) : state_(std::move(state)) {}

void* DeviceBuffer::data() const { return state_->memory.get(); }

std::size_t DeviceBuffer::bytes() const { return state_->memory.bytes(); }

void DeviceBuffer::upload(const void* from, std::size_t bytes, std::size_t offset) const {
  void* to = start_of_range(*this, from, bytes, offset);
  if (bytes != 0) state_->device->upload(to, from, bytes);
}

void DeviceBuffer::download(void* to, std::size_t bytes, std::size_t offset) const {
  const void* from = start_of_range(*this, to, bytes, offset);
  if (bytes != 0) state_->device->download(to, from, bytes);
}

DeviceStream::DeviceStream(std::shared_ptr<State> state) : state_(std::move(state)) {}

void* DeviceStream::handle() const { return state_->stream.get(); }

void DeviceStream::synchronize() const { state_->stream.synchronize(); }

DeviceEvent::DeviceEvent(std::shared_ptr<State> state) : state_(std::move(state)) {}

void DeviceEvent::record(void* stream) const { state_->event.record(stream); }

double DeviceEvent::microseconds_since(const DeviceEvent& start) const {
  return state_->event.us_since(start.state_->event);
}

DeviceModule::DeviceModule(std::shared_ptr<State> state) : state_(std::move(state)) {}

void DeviceModule::launch_packed(std::string_view kernel, const LaunchOptions& options,
                                 std::span<const Argument> arguments) const {
  KernelHandle handle = state_->module->kernel(std::string(kernel));
  const LaunchShape shape = {to_dim3(options.grid), to_dim3(options.block),
                             to_dim3(options.cluster), options.dynamic_shared_bytes};
  check_launch_shape(kernel, shape, state_->device->info().target);
  std::vector<void*> values;
  std::vector<std::size_t> sizes;
  for (const Argument& argument : arguments) {
    values.push_back(const_cast<void*>(argument.value));
    sizes.push_back(argument.bytes);
  }
  if (const auto parameters = state_->module->parameter_sizes(handle)) {
    check_argument_sizes(kernel, sizes, *parameters);
  }
  state_->device->launch(handle, shape, values.data(), options.stream);
}

Device::Device(std::shared_ptr<State> state) : state_(std::move(state)) {}

Device Device::open(std::string_view name, std::string_view target) {
  const DeviceSpec spec = parse_device_spec(name);
  return DeviceAccess::wrap(target.empty() ? open_device(spec)
                                           : open_device(spec, device_target(target)));
}

std::string Device::name() const { return state_->device->info().name; }

std::string Device::target() const { return state_->device->info().target.arch; }

bool Device::is_emulator() const { return state_->device->info().kind == DeviceKind::emulator; }

DeviceBuffer Device::allocate(std::size_t bytes) const {
  return DeviceBuffer(std::make_shared<DeviceBuffer::State>(
      DeviceBuffer::State{state_->device, DeviceMemory(*state_->device, bytes)}));
}

DeviceBuffer Device::upload(const void* from, std::size_t bytes) const {
  DeviceBuffer buffer = allocate(bytes);
  buffer.upload(from, bytes);
  return buffer;
}

DeviceStream Device::create_stream() const {
  return DeviceStream(std::make_shared<DeviceStream::State>(
      DeviceStream::State{state_->device, Stream(*state_->device)}));
}

DeviceEvent Device::create_event() const {
  return DeviceEvent(std::make_shared<DeviceEvent::State>(
      DeviceEvent::State{state_->device, Event(*state_->device)}));
}

void Device::synchronize(void* stream) const { state_->device->synchronize(stream); }

DeviceModule Device::load_module(std::string_view image) const {
  const Target& target = state_->device->info().target;
  const Binary binary =
      is_emulator() ? read_module_ptx(image, target) : read_module_image(image, target);
  return DeviceModule(std::make_shared<DeviceModule::State>(
      DeviceModule::State{state_->device, state_->device->load(binary)}));
}

DeviceModule Device::compile_module(std::string_view source) const {
  if (source.empty()) throw InputError("there is no source to compile");
  DeviceBackend& device = *state_->device;
  const Binary binary =
      device.compile({.target = device.info().target, .source = std::string(source)});
  return DeviceModule(std::make_shared<DeviceModule::State>(
      DeviceModule::State{state_->device, device.load(binary)}));
}

const std::shared_ptr<DeviceBackend>& DeviceAccess::backend(const Device& device) {
  return device.state_->device;
}

Device DeviceAccess::wrap(std::shared_ptr<DeviceBackend> backend) {
  return Device(std::make_shared<Device::State>(Device::State{std::move(backend)}));
}

}  // namespace kw

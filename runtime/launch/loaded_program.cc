#include "runtime/launch/loaded_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "ir/argument_layout.h"
#include "kernwright/error.h"
#include "runtime/device/handles.h"
#include "runtime/device/launch_checks.h"
#include "runtime/foreign/bind.h"
#include "runtime/launch/host_launcher.h"

namespace kw {

/// The scratch of the calls on one stream, which run one after the other.
struct StreamWorkspace {
  /// Held while a call is enqueued, so that the launches of two threads do not interleave.
  std::mutex mutex;
  std::vector<DeviceMemory> memory;
  std::vector<void*> buffers;
  bool zeroed = false;
};

namespace {

/// CU_STREAM_PER_THREAD and hipStreamPerThread: one handle, but another stream in each thread.
constexpr std::uintptr_t kPerThreadStream = 2;

void check_runnable(const Program& program, const DeviceInfo& device) {
  const Target& target = device.target;
  if (program.target.dialect != target.dialect || program.target.warp_width != target.warp_width) {
    throw InputError(fmt::format("'{}' was generated for {}, but the device ({}) runs {}",
                                 program.name, program.target.arch, device.name, target.arch));
  }
  for (const Launch& launch : program.launches) {
    located_at(launch.location,
               [&] { check_launch_shape(launch.kernel, shape_of(launch), target); });
  }
}

void check_signature(const Launch& launch, const Program& program, Module& module) {
  const auto parameters = module.parameter_sizes(module.kernel(launch.kernel));
  if (!parameters) return;
  std::vector<std::size_t> sizes;
  sizes.reserve(launch.arguments.size());
  for (const Argument& argument : launch.arguments) {
    sizes.push_back(lay_out(argument, program).bytes);
  }
  check_argument_sizes(launch.kernel, sizes, *parameters);
}

void check_pointers(const Program& program, std::span<void* const> pointers, std::size_t wanted) {
  if (pointers.size() != wanted) {
    throw InputError(fmt::format("'{}' takes {} pointer(s), but was given {}", program.name, wanted,
                                 pointers.size()));
  }
  for (std::size_t index = 0; index < wanted; ++index) {
    const Buffer& buffer = program.buffers[index];
    if (buffer.elements == 0) continue;
    const auto address = reinterpret_cast<std::uintptr_t>(pointers[index]);
    if (address == 0) {
      throw InputError(
          fmt::format("'{}' was given a null pointer for '{}'", program.name, buffer.name));
    }
    if (address % buffer.alignment != 0) {
      throw InputError(fmt::format("'{}' needs '{}' aligned to {} bytes, but it is at {:#x}",
                                   program.name, buffer.name, buffer.alignment, address));
    }
  }
}

}  // namespace

struct LoadedProgram::State {
  StreamWorkspace& workspace_of(StreamHandle stream) {
    const bool per_thread = reinterpret_cast<std::uintptr_t>(stream) == kPerThreadStream;
    const std::lock_guard lock(mutex);
    return workspaces[{stream, per_thread ? std::this_thread::get_id() : std::thread::id()}];
  }

  void prepare(StreamWorkspace& workspace, StreamHandle stream) {
    workspace.buffers.resize(program.buffers.size());
    workspace.memory.resize(program.buffers.size());
    for (std::size_t index = tensor_count; index < program.buffers.size(); ++index) {
      const Buffer& buffer = program.buffers[index];
      if (buffer.elements == 0) continue;
      if (workspace.buffers[index] == nullptr) {
        workspace.memory[index] = DeviceMemory(device, buffer.bytes());
        workspace.buffers[index] = workspace.memory[index].get();
      }
      if (buffer.role == BufferRole::zeroed) {
        device.fill(workspace.buffers[index], {buffer.dtype, 0}, buffer.elements, stream);
      }
    }
  }

  /// Only the compiled code tells which symbols the launches mean, so the launcher waits for it.
  void load_foreign() {
    const Binary binary = device.compile(program);
    from_cache = binary.from_cache;
    std::vector<foreign::Entry> entries =
        located_at(program.foreign->location, [&] { return foreign::read_entries(binary); });
    module = located_at(program.foreign->location, [&] { return device.load(binary); });
    for (foreign::Entry& entry : entries) {
      if (const auto limits = module->limits(entry.symbol)) entry.limits = *limits;
    }
    program.launches = foreign::bind_launches(program, entries);
    launcher = std::make_unique<HostLauncher>(device, program);
    launcher->bind(*module);
    if (std::ranges::none_of(program.buffers,
                             [](const Buffer& buffer) { return buffer.copied_from.has_value(); })) {
      return;
    }
    Program kernels_only = program;
    for (Buffer& buffer : kernels_only.buffers) buffer.copied_from.reset();
    without_copies = std::make_unique<HostLauncher>(device, kernels_only);
    without_copies->bind(*module);
  }

  void run(const HostLauncher& chosen, std::span<void* const> tensors, StreamHandle stream) {
    check_pointers(program, tensors, tensor_count);
    if (tensor_count == program.buffers.size()) return chosen.run(tensors, stream);
    StreamWorkspace& workspace = workspace_of(stream);
    const std::lock_guard lock(workspace.mutex);
    if (!workspace.zeroed) prepare(workspace, stream);
    std::ranges::copy(tensors, workspace.buffers.begin());
    // A call that fails half-way may leave its counters set.
    workspace.zeroed = false;
    chosen.run(workspace.buffers, stream);
    workspace.zeroed = true;
  }

  DeviceBackend& device;
  Program program;
  std::size_t tensor_count = 0;
  bool from_cache = false;
  std::unique_ptr<Module> module;
  std::unique_ptr<HostLauncher> launcher;
  /// Null if no result is copied.
  std::unique_ptr<HostLauncher> without_copies;
  std::mutex mutex;
  std::map<std::pair<StreamHandle, std::thread::id>, StreamWorkspace> workspaces;
};

LoadedProgram::LoadedProgram(DeviceBackend& device, Program program)
    : state_(new State{device, std::move(program)}) {
  State& state = *state_;
  check_runnable(state.program, device.info());
  state.tensor_count = std::ranges::count_if(state.program.buffers, &Buffer::is_argument);
  if (state.program.foreign) {
    state.load_foreign();
    return;
  }

  auto launcher = std::async(std::launch::async,
                             [&] { return std::make_unique<HostLauncher>(device, state.program); });
  if (!state.program.launches.empty()) {
    const Binary binary = device.compile(state.program);
    state.from_cache = binary.from_cache;
    state.module = device.load(binary);
  }
  state.launcher = launcher.get();
  if (!state.module) return;
  state.launcher->bind(*state.module);
  // CUDA marks the last parameter only by a call that fails, which compute-sanitizer reports.
  if (device.info().kind == DeviceKind::cuda) return;
  for (const Launch& launch : state.program.launches) {
    check_signature(launch, state.program, *state.module);
  }
}

LoadedProgram::LoadedProgram(LoadedProgram&&) noexcept = default;
LoadedProgram& LoadedProgram::operator=(LoadedProgram&&) noexcept = default;
LoadedProgram::~LoadedProgram() = default;

const Program& LoadedProgram::program() const { return state_->program; }
DeviceBackend& LoadedProgram::device() const { return state_->device; }
bool LoadedProgram::from_cache() const { return state_->from_cache; }

void LoadedProgram::launch(std::span<void* const> tensors, StreamHandle stream) const {
  state_->run(*state_->launcher, tensors, stream);
}

void LoadedProgram::launch_as_timed(std::span<void* const> tensors, StreamHandle stream) const {
  const State& state = *state_;
  state_->run(state.without_copies ? *state.without_copies : *state.launcher, tensors, stream);
}

void LoadedProgram::launch_with_buffers(std::span<void* const> buffers, StreamHandle stream) const {
  check_pointers(state_->program, buffers, state_->program.buffers.size());
  state_->launcher->run(buffers, stream);
}

}  // namespace kw

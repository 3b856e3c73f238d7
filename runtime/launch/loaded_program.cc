#include "runtime/launch/loaded_program.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "ir/argument_layout.h"
#include "kernwright/error.h"
#include "runtime/device/launch_checks.h"
#include "runtime/foreign/bind.h"
#include "runtime/launch/call_launcher.h"
#include "runtime/launch/host_launcher.h"
#include "support/check.h"

namespace kw {

namespace {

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
  for (const auto& entry : launch.extents) sizes.push_back(size_of(entry.first));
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
  llvm::SmallVector<std::size_t> scratch_bytes(std::span<const std::int64_t> sizes) const {
    llvm::SmallVector<std::size_t> bytes;
    for (const Buffer& buffer : scratch()) {
      bytes.push_back(evaluate(buffer.extent(), program.sizes, sizes) * size_of(buffer.dtype));
    }
    return bytes;
  }

  std::span<const Buffer> scratch() const {
    return std::span(program.buffers).subspan(tensor_count);
  }

  template <class Load>
  void share_module(const std::string& key, Load load) {
    const auto found = shared->modules.find(key);
    module = found != shared->modules.end() ? found->second : shared->modules[key] = load();
  }

  /// Only the compiled code tells which symbols the launches mean, so the launcher waits for it.
  void load_foreign() {
    if (program.calls_host()) {
      launcher = std::make_unique<CallLauncher>(device, program);
      return;
    }
    const Binary binary = device.compile(program);
    from_cache = binary.from_cache;
    std::vector<foreign::Entry> entries =
        located_at(program.foreign->location, [&] { return foreign::read_entries(binary); });
    share_module(binary.bytes, [&] {
      return located_at(program.foreign->location, [&] { return device.load(binary); });
    });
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

  void run(const HostLauncher& chosen, std::span<void* const> tensors, StreamHandle stream,
           const CallOptions& options) {
    check_pointers(program, tensors, tensor_count);
    check(options.sizes.size() == program.sizes.size(), "a call gives each size");
    llvm::SmallVector<void*, 32> pointers(tensors.begin(), tensors.end());
    pointers.resize(program.buffers.size());
    if (!program.sizes.empty()) pointers.push_back(const_cast<std::int64_t*>(options.sizes.data()));
    const std::uint64_t capture = module ? device.capture_of(stream) : 0;
    if (capture != 0) device.keep_for_graph(module, stream);
    if (scratch().empty()) return chosen.run(pointers, stream);

    const auto bytes = scratch_bytes(options.sizes);
    const ScratchNeeds needs{scratch(), bytes};
    const auto places = std::span(pointers).subspan(tensor_count, bytes.size());
    if (const auto& workspace = options.workspace) {
      const std::size_t given = workspace->data() == nullptr ? 0 : workspace->size();
      if (given < needs.workspace_bytes()) {
        throw InputError(fmt::format("'{}' needs a workspace of {} bytes, but was given {}",
                                     program.name, needs.workspace_bytes(), given));
      }
      needs.carve(workspace->data(), places, device, stream);
      return chosen.run(pointers, stream);
    }
    StreamScratch& own = shared->scratch_of(stream);
    const std::lock_guard lock(own.mutex);
    if (capture != 0) {
      own.provide_to_graph(needs, places, device, stream, capture);
      return chosen.run(pointers, stream);
    }
    own.provide(needs, places, device, stream);
    chosen.run(pointers, stream);
    own.is_clean = true;
  }

  DeviceBackend& device;
  Program program;
  std::shared_ptr<SharedResources> shared;
  std::size_t tensor_count = 0;
  bool from_cache = false;
  std::shared_ptr<Module> module;
  std::unique_ptr<HostLauncher> launcher;
  /// Null if no result is copied.
  std::unique_ptr<HostLauncher> without_copies;
};

LoadedProgram::LoadedProgram(DeviceBackend& device, Program program,
                             std::shared_ptr<SharedResources> shared)
    : state_(new State{device, std::move(program), std::move(shared)}) {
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
    state.share_module(state.program.source, [&] {
      const Binary binary = device.compile(state.program);
      state.from_cache = binary.from_cache;
      return device.load(binary);
    });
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

void LoadedProgram::launch(std::span<void* const> tensors, StreamHandle stream,
                           const CallOptions& options) const {
  state_->run(*state_->launcher, tensors, stream, options);
}

std::size_t LoadedProgram::workspace_bytes(std::span<const std::int64_t> sizes) const {
  const auto bytes = state_->scratch_bytes(sizes);
  return ScratchNeeds{state_->scratch(), bytes}.workspace_bytes();
}

void LoadedProgram::launch_as_timed(std::span<void* const> tensors, StreamHandle stream) const {
  const State& state = *state_;
  state_->run(state.without_copies ? *state.without_copies : *state.launcher, tensors, stream, {});
}

void LoadedProgram::launch_with_buffers(std::span<void* const> buffers, StreamHandle stream) const {
  check_pointers(state_->program, buffers, state_->program.buffers.size());
  state_->launcher->run(buffers, stream);
}

}  // namespace kw

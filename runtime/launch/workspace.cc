#include "runtime/launch/workspace.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace kw {
namespace {

/// CU_STREAM_PER_THREAD and hipStreamPerThread: one handle, but another stream in each thread.
constexpr std::uintptr_t kPerThreadStream = 2;

std::size_t padded(std::size_t bytes) {
  return round_up(static_cast<std::int64_t>(bytes), kWorkspaceAlignment);
}

void clear(void* memory, std::size_t bytes, DeviceBackend& device, StreamHandle stream) {
  if (bytes != 0) device.fill(memory, {DType::u8, 0}, bytes, stream);
}

}  // namespace

std::size_t ScratchNeeds::workspace_bytes() const {
  std::size_t total = 0;
  for (const std::size_t each : bytes) total += padded(each);
  return total == 0 ? 0 : total + kWorkspaceAlignment;
}

void ScratchNeeds::carve(void* workspace, std::span<void*> pointers, DeviceBackend& device,
                         StreamHandle stream) const {
  std::uintptr_t next = padded(reinterpret_cast<std::uintptr_t>(workspace));
  const auto place = [&](BufferRole role) {
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      if (buffers[i].role != role) continue;
      pointers[i] = reinterpret_cast<void*>(next);
      next += padded(bytes[i]);
    }
  };
  const std::uintptr_t start = next;
  place(BufferRole::zeroed);
  clear(reinterpret_cast<void*>(start), next - start, device, stream);
  place(BufferRole::scratch);
}

void StreamScratch::provide(const ScratchNeeds& needs, std::span<void*> pointers,
                            DeviceBackend& device, StreamHandle stream) {
  if (!is_clean) {
    for (const Block& block : counters_) clear(block.memory.get(), block.bytes, device, stream);
  }
  is_clean = false;
  std::size_t used[2] = {};
  for (std::size_t i = 0; i < pointers.size(); ++i) {
    const bool is_counter = needs.buffers[i].role == BufferRole::zeroed;
    std::vector<Block>& blocks = is_counter ? counters_ : blocks_;
    const std::size_t index = used[is_counter ? 1 : 0]++;
    Block& block = index < blocks.size() ? blocks[index] : blocks.emplace_back();
    if (block.bytes < needs.bytes[i]) {
      const std::size_t bytes = std::max(needs.bytes[i], block.bytes + block.bytes / 2);
      block = {};
      block = {{device.allocate(bytes), {&device}}, bytes};
      if (is_counter) clear(block.memory.get(), bytes, device, stream);
    }
    pointers[i] = block.memory.get();
  }
}

void StreamScratch::provide_to_graph(const ScratchNeeds& needs, std::span<void*> pointers,
                                     DeviceBackend& device, StreamHandle stream,
                                     std::uint64_t capture) {
  const std::size_t bytes = needs.workspace_bytes();
  if (bytes != 0 && (capture != capture_ || bytes > of_graph_.size())) {
    of_graph_ = {static_cast<std::byte*>(device.allocate_for_graph(bytes, stream)), bytes};
    capture_ = capture;
  }
  needs.carve(of_graph_.data(), pointers, device, stream);
}

StreamScratch& SharedResources::scratch_of(StreamHandle stream) {
  const bool per_thread = reinterpret_cast<std::uintptr_t>(stream) == kPerThreadStream;
  const std::lock_guard lock(mutex_);
  return scratch_[{stream, per_thread ? std::this_thread::get_id() : std::thread::id()}];
}

}  // namespace kw

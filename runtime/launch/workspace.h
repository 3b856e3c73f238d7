#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "ir/program.h"
#include "runtime/device/device_backend.h"

// Where a call's scratch comes from: its caller, the stream that it is on, or a graph.
namespace kw {

/// Of each buffer within a workspace.
inline constexpr std::size_t kWorkspaceAlignment = 256;

/// The scratch buffers of one call.
struct ScratchNeeds {
  std::span<const Buffer> buffers;
  /// Of each.
  std::span<const std::size_t> bytes;

  /// As one workspace, which may start anywhere.
  std::size_t workspace_bytes() const;
  /// Points `pointers` into such a workspace, and enqueues the clearing of its counters.
  void carve(void* workspace, std::span<void*> pointers, DeviceBackend& device,
             StreamHandle stream) const;
};

/// The scratch of the calls on one stream, which run one after the other. It only grows.
class StreamScratch {
 public:
  /// Held while a call is enqueued, so that the launches of two threads do not interleave.
  std::mutex mutex;
  /// False from the start of a call to its end, since one that fails may leave its counters set.
  bool is_clean = true;

  void provide(const ScratchNeeds& needs, std::span<void*> pointers, DeviceBackend& device,
               StreamHandle stream);
  /// For a call that is being captured. A graph may be replayed on any stream, so it gets scratch
  /// of its own, which the calls of one capture share.
  void provide_to_graph(const ScratchNeeds& needs, std::span<void*> pointers, DeviceBackend& device,
                        StreamHandle stream, std::uint64_t capture);

 private:
  struct ReleaseLater {
    DeviceBackend* device;
    void operator()(void* memory) const noexcept { device->release_later(memory); }
  };
  struct Block {
    std::unique_ptr<void, ReleaseLater> memory{nullptr, {nullptr}};
    std::size_t bytes = 0;
  };

  std::vector<Block> blocks_;
  /// Apart, so that they stay zero whichever variant has used them.
  std::vector<Block> counters_;
  std::uint64_t capture_ = 0;
  std::span<std::byte> of_graph_;
};

/// What the variants of one kernel share.
class SharedResources {
 public:
  StreamScratch& scratch_of(StreamHandle stream);

  /// By source or, for foreign code, by binary. Only those who load programs use it, in turn.
  std::map<std::string, std::shared_ptr<Module>> modules;

 private:
  std::mutex mutex_;
  std::map<std::pair<StreamHandle, std::thread::id>, StreamScratch> scratch_;
};

}  // namespace kw

#include "runtime/cuda/capture.h"

#include <mutex>
#include <tuple>
#include <utility>
#include <vector>

namespace kw {
namespace {

struct Leftover {
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUdeviceptr memory = 0;
};

struct Leftovers {
  /// Never destroyed, since the driver may drop a graph while the process ends.
  static Leftovers& get() {
    static auto* const all = new Leftovers;
    return *all;
  }

  void add(Leftover leftover) {
    const std::lock_guard lock(mutex);
    list.push_back(leftover);
  }

  std::vector<Leftover> take() {
    const std::lock_guard lock(mutex);
    return std::exchange(list, {});
  }

  std::mutex mutex;
  std::vector<Leftover> list;
};

struct Capture {
  Capture(const CudaDriver& driver, CUstream stream) {
    driver.require(driver.capture_info(stream, &status, &id, &graph, nullptr, nullptr),
                   "querying a stream");
  }

  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  CUgraph graph = nullptr;
};

}  // namespace

std::uint64_t capture_id(const CudaDriver& driver, CUstream stream) {
  // The legacy stream cannot be captured.
  if (stream == nullptr || stream == CU_STREAM_LEGACY) return 0;
  const Capture capture(driver, stream);
  return capture.status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? capture.id + 1 : 0;
}

void retain_in_graph(const CudaDriver& driver, CUstream stream, std::shared_ptr<void> owner) {
  const Capture capture(driver, stream);
  auto held = std::make_unique<std::shared_ptr<void>>(std::move(owner));
  const CUhostFn drop = [](void* pointer) { delete static_cast<std::shared_ptr<void>*>(pointer); };
  CUuserObject object = nullptr;
  driver.require(
      driver.user_object_create(&object, held.get(), drop, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
      "giving a graph its resources");
  std::ignore = held.release();
  driver.require(driver.graph_retain(capture.graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE),
                 "giving a graph its resources");
}

void free_later(CUcontext context, CUmodule module) noexcept {
  Leftovers::get().add({context, module});
}

void free_later(CUcontext context, CUdeviceptr memory) noexcept {
  Leftovers::get().add({.context = context, .memory = memory});
}

void free_leftovers(const CudaDriver& driver) noexcept {
  for (const auto& [context, module, memory] : Leftovers::get().take()) {
    const ContextScope scope(driver, context);
    const RelaxedCapture relaxed(driver);
    module != nullptr ? driver.module_unload(module) : driver.release(memory);
  }
}

}  // namespace kw

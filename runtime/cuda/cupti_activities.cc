#include "runtime/cuda/cupti_activities.h"

#include <cupti_activity.h>
#include <fmt/core.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "kernwright/error.h"
#include "runtime/device/vendor_library.h"

namespace kw {
namespace {

constexpr std::size_t kBufferBytes = std::size_t{1} << 20;
// The plain kernel kind would run kernels one at a time.
constexpr CUpti_ActivityKind kKinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                         CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMCPY};

struct Cupti {
  explicit Cupti(const std::string& path) : library(path) {}

  void require(CUptiResult result) const {
    if (result == CUPTI_SUCCESS) return;
    const char* text = nullptr;
    result_string(result, &text);
    throw UnavailableError(fmt::format("CUPTI cannot record the GPU's activities: {} ({})",
                                       text != nullptr ? text : "error", static_cast<int>(result)));
  }

  SharedLibrary library;
  decltype(&cuptiGetResultString) result_string = library.require("cuptiGetResultString");
  decltype(&cuptiActivityRegisterCallbacks) register_callbacks =
      library.require("cuptiActivityRegisterCallbacks");
  decltype(&cuptiActivityEnable) enable = library.require("cuptiActivityEnable");
  decltype(&cuptiActivityDisable) disable = library.require("cuptiActivityDisable");
  decltype(&cuptiActivityFlushAll) flush = library.require("cuptiActivityFlushAll");
  decltype(&cuptiActivityGetNextRecord) next_record = library.require("cuptiActivityGetNextRecord");
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records =
      library.require("cuptiActivityGetNumDroppedRecords");
};

struct Recorder {
  std::atomic<bool> running = false;
  std::atomic<const Cupti*> cupti = nullptr;
  /// Guards what follows. CUPTI hands buffers back on a thread of its own.
  std::mutex mutex;
  std::vector<Activity> activities;
  std::size_t dropped = 0;
};

/// Never destroyed, since CUPTI may call back as the process ends.
Recorder& recorder() {
  static auto* const instance = new Recorder;
  return *instance;
}

// Later versions of each record only add fields at its end.
Activity read_record(const CUpti_Activity* record) {
  switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: {
      const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
      return {kernel->name != nullptr ? kernel->name : "",
              kernel->start,
              kernel->end,
              {static_cast<std::uint32_t>(kernel->gridX), static_cast<std::uint32_t>(kernel->gridY),
               static_cast<std::uint32_t>(kernel->gridZ)}};
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto* fill = reinterpret_cast<const CUpti_ActivityMemset4*>(record);
      return {"memset", fill->start, fill->end};
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto* copy = reinterpret_cast<const CUpti_ActivityMemcpy5*>(record);
      return {"memcpy", copy->start, copy->end};
    }
    default:
      return {};
  }
}

void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(kBufferBytes));
  *bytes = *buffer != nullptr ? kBufferBytes : 0;
  *most_records = 0;
}

void CUPTIAPI read_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                          std::size_t /*bytes*/, std::size_t valid_bytes) {
  Recorder& state = recorder();
  const Cupti& cupti = *state.cupti;
  const std::lock_guard lock(state.mutex);
  CUpti_Activity* record = nullptr;
  while (valid_bytes != 0 && cupti.next_record(buffer, valid_bytes, &record) == CUPTI_SUCCESS) {
    Activity activity = read_record(record);
    // Work that is still running on another stream has no end yet.
    if (activity.start_ns != 0 && activity.end_ns >= activity.start_ns) {
      state.activities.push_back(std::move(activity));
    }
  }
  std::size_t dropped = 0;
  if (cupti.dropped_records(context, stream, &dropped) == CUPTI_SUCCESS) state.dropped += dropped;
  std::free(buffer);
}

}  // namespace

void start_recording_activities() {
  const Cupti& cupti = load_once<Cupti>(
      find_vendor_library(Dialect::cuda, "CUPTI", {"libcupti.so.13", "libcupti.so.12"}));
  if (recorder().running.exchange(true)) {
    throw UnavailableError("CUPTI is in use by another timer of this process");
  }
  recorder().cupti = &cupti;
  try {
    cupti.require(cupti.register_callbacks(lend_buffer, read_buffer));
    for (const CUpti_ActivityKind kind : kKinds) cupti.require(cupti.enable(kind));
  } catch (const UnavailableError&) {
    stop_recording_activities();
    throw;
  }
}

std::vector<Activity> take_recorded_activities() {
  Recorder& state = recorder();
  const Cupti& cupti = *state.cupti;
  cupti.require(cupti.flush(0));
  // That holds back any buffer which has an unfinished record in it.
  cupti.require(cupti.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  const std::lock_guard lock(state.mutex);
  std::vector<Activity> activities = std::exchange(state.activities, {});
  if (const std::size_t dropped = std::exchange(state.dropped, 0)) {
    throw UnavailableError(fmt::format("CUPTI dropped {} record(s)", dropped));
  }
  return activities;
}

void stop_recording_activities() noexcept {
  Recorder& state = recorder();
  const Cupti& cupti = *state.cupti;
  for (const CUpti_ActivityKind kind : kKinds) cupti.disable(kind);
  cupti.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::lock_guard lock(state.mutex);
  state.activities.clear();
  state.dropped = 0;
  state.running = false;
}

}  // namespace kw

#include "emulator/libraries/calls/entry.h"

// Streams, events and host functions.
namespace kw::libraries {
namespace {

constexpr int kHighestPriority = -5;

void create_stream_with_priority(CUstream* stream, unsigned flags, int priority) {
  Context& context = machine().context();
  require(stream != nullptr && flags <= cudaStreamNonBlocking);
  give(stream, &machine().add_stream(context, flags, std::clamp(priority, kHighestPriority, 0)));
}
KW_ALL(cudaStreamCreateWithPriority, cuStreamCreateWithPriority, hipStreamCreateWithPriority,
       create_stream_with_priority)

void create_stream_with(CUstream* stream, unsigned flags) {
  create_stream_with_priority(stream, flags, 0);
}
KW_ALL(cudaStreamCreateWithFlags, cuStreamCreate, hipStreamCreateWithFlags, create_stream_with)

void create_stream(CUstream* stream) { create_stream_with(stream, 0); }
KW_RUNTIMES(cudaStreamCreate, hipStreamCreate, create_stream)

void destroy_stream(CUstream stream) { machine().streams.destroy(stream); }
KW_ALL(cudaStreamDestroy, cuStreamDestroy_v2, hipStreamDestroy, destroy_stream)

/// A query that says "done" is a wait too.
void synchronize_stream(CUstream stream) { machine().synchronize(machine().stream(stream)); }
KW_ALL(cudaStreamSynchronize, cuStreamSynchronize, hipStreamSynchronize, synchronize_stream)
KW_ALL(cudaStreamQuery, cuStreamQuery, hipStreamQuery, synchronize_stream)

void get_priority_range(int* least, int* greatest) {
  give_if_asked(least, 0);
  give_if_asked(greatest, kHighestPriority);
}
KW_ALL(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange,
       hipDeviceGetStreamPriorityRange, get_priority_range)

void get_priority(CUstream stream, int* priority) {
  give(priority, machine().stream(stream).priority);
}
KW_ALL(cudaStreamGetPriority, cuStreamGetPriority, hipStreamGetPriority, get_priority)

void get_stream_flags(CUstream stream, unsigned* flags) {
  give(flags, machine().stream(stream).flags);
}
KW_ALL(cudaStreamGetFlags, cuStreamGetFlags, hipStreamGetFlags, get_stream_flags)

void get_stream_id(CUstream stream, unsigned long long* id) {
  give(id, machine().stream(stream).lane);
}
KW_CUDA(cudaStreamGetId, cuStreamGetId, get_stream_id)

void get_stream_context(CUstream stream, CUcontext* context) {
  give(context, machine().stream(stream).context);
}
#undef cuStreamGetCtx
KW_EXPORT(driver, cuStreamGetCtx, get_stream_context)

void get_stream_contexts(CUstream stream, CUcontext* context, void** green) {
  get_stream_context(stream, context);
  give_if_asked(green, nullptr);
}
KW_EXPORT(driver, cuStreamGetCtx_v2, get_stream_contexts)

void get_stream_device(CUstream stream, int* device) {
  give(device, machine().stream(stream).context->device);
}
KW_EXPORT(runtime, cudaStreamGetDevice, get_stream_device)
KW_EXPORT(driver, cuStreamGetDevice, get_stream_device)

/// They are all hints about speed.
void set_stream_attribute(CUstream stream, int /*attribute*/, const void* /*value*/) {
  machine().stream(stream);
}
KW_CUDA(cudaStreamSetAttribute, cuStreamSetAttribute, set_stream_attribute)

void call_host_function(CUstream stream, void (*function)(void*), void* data) {
  require(function != nullptr);
  machine().submit(machine().stream(stream), HostCall{[=] { function(data); }});
}
KW_ALL(cudaLaunchHostFunc, cuLaunchHostFunc, hipLaunchHostFunc, call_host_function)

void add_callback(CUstream stream, void (*callback)(CUstream, int, void*), void* data,
                  unsigned flags) {
  require(callback != nullptr && flags == 0);
  machine().submit(machine().stream(stream), HostCall{[=] { callback(stream, 0, data); }});
}
KW_ALL(cudaStreamAddCallback, cuStreamAddCallback, hipStreamAddCallback, add_callback)

void create_event_with(CUevent* event, unsigned flags) {
  machine().context();
  require(event != nullptr && (flags < 8 || current_call().api == Api::hip));
  give(event, &machine().events.make(Event{flags}));
}
KW_ALL(cudaEventCreateWithFlags, cuEventCreate, hipEventCreateWithFlags, create_event_with)

void create_event(CUevent* event) { create_event_with(event, 0); }
KW_RUNTIMES(cudaEventCreate, hipEventCreate, create_event)

void destroy_event(CUevent event) { machine().events.destroy(event); }
KW_ALL(cudaEventDestroy, cuEventDestroy_v2, hipEventDestroy, destroy_event)

void record_event_with(CUevent handle, CUstream stream_handle, unsigned flags) {
  Stream& stream = machine().stream(stream_handle);
  const std::shared_ptr<Event> event = machine().events.share(handle);
  if (!stream.capture || flags == cudaEventRecordExternal)
    return machine().submit(stream, EventUse{event});
  event->capture = stream.capture;
  event->nodes = stream.frontier;
}
KW_CUDA(cudaEventRecordWithFlags, cuEventRecordWithFlags, record_event_with)

void record_event(CUevent event, CUstream stream) { record_event_with(event, stream, 0); }
KW_ALL(cudaEventRecord, cuEventRecord, hipEventRecord, record_event)

void wait_for_event(CUstream stream_handle, CUevent handle, unsigned flags) {
  Stream& stream = machine().stream(stream_handle);
  const std::shared_ptr<Event> event = machine().events.share(handle);
  const std::shared_ptr<Capture> capture = event->capture.lock();
  if (flags == cudaEventWaitExternal || (!capture && !stream.capture))
    return machine().submit(stream, EventUse{event, false});
  if (!capture) {
    if (event->milliseconds) machine().invalidate(*stream.capture, Code::capture_isolation);
    return;
  }
  if (stream.capture && stream.capture != capture)
    machine().invalidate(*capture, Code::capture_merge);
  if (&stream == &stream.context->legacy) machine().invalidate(*capture, Code::capture_implicit);
  stream.capture = capture;
  for (Node* node : event->nodes) {
    if (std::ranges::count(stream.frontier, node) == 0) stream.frontier.push_back(node);
  }
}
KW_ALL(cudaStreamWaitEvent, cuStreamWaitEvent, hipStreamWaitEvent, wait_for_event)

void synchronize_event(CUevent handle) {
  const Event& event = machine().events.at(handle);
  if (const auto capture = event.capture.lock())
    machine().invalidate(*capture, Code::captured_event);
  machine().timeline.host_waits(event.clock);
}
KW_ALL(cudaEventSynchronize, cuEventSynchronize, hipEventSynchronize, synchronize_event)
KW_ALL(cudaEventQuery, cuEventQuery, hipEventQuery, synchronize_event)

/// How long the emulator took.
void get_elapsed_time(float* milliseconds, CUevent start, CUevent end) {
  const auto time_of = [](CUevent handle) {
    const Event& event = machine().events.at(handle);
    if (!event.milliseconds || (event.flags & cudaEventDisableTiming) != 0)
      refuse(Code::invalid_handle);
    return *event.milliseconds;
  };
  give(milliseconds, time_of(end) - time_of(start));
}
KW_RUNTIMES(cudaEventElapsedTime, hipEventElapsedTime, get_elapsed_time)
KW_EXPORT(runtime, cudaEventElapsedTime_v2, get_elapsed_time)
KW_EXPORT(driver, cuEventElapsedTime_v2, get_elapsed_time)
#undef cuEventElapsedTime
KW_EXPORT(driver, cuEventElapsedTime, get_elapsed_time)

}  // namespace
}  // namespace kw::libraries

#include "emulator/libraries/calls/entry.h"

// Stream capture.
namespace kw::libraries {
namespace {

void begin_capture(CUstream handle, int mode) {
  static std::uint64_t count = 0;
  Stream& stream = machine().stream(handle);
  require(mode >= cudaStreamCaptureModeGlobal && mode <= cudaStreamCaptureModeRelaxed);
  require(&stream != &stream.context->legacy, Code::capture_unsupported);
  require(!stream.capture, Code::illegal_state);
  stream.capture =
      std::make_shared<Capture>(Capture{.graph = &machine().graphs.make(),
                                        .id = ++count,
                                        .is_relaxed = mode == cudaStreamCaptureModeRelaxed,
                                        .is_global = mode == cudaStreamCaptureModeGlobal,
                                        .thread = &this_thread()});
  stream.began_capture = true;
}
KW_ALL(cudaStreamBeginCapture, cuStreamBeginCapture_v2, hipStreamBeginCapture, begin_capture)

/// Whether all of the graph precedes the stream's next node.
bool has_joined_all(const Stream& stream) {
  std::set<const Node*> followed(stream.frontier.begin(), stream.frontier.end());
  for (const auto& node : stream.capture->graph->nodes)
    followed.insert(node->dependencies.begin(), node->dependencies.end());
  return followed.size() == stream.capture->graph->nodes.size();
}

void end_capture(CUstream handle, CUgraph* graph) {
  Stream& stream = machine().stream(handle);
  require(stream.capture != nullptr, Code::illegal_state);
  if (!stream.began_capture) machine().invalidate(*stream.capture, Code::capture_unmatched);
  const std::shared_ptr<Capture> capture = stream.capture;
  const bool joined = has_joined_all(stream);
  for (const auto& [address, other] : machine().streams.all()) {
    if (other->capture != capture) continue;
    other->capture = nullptr;
    other->began_capture = false;
    other->frontier.clear();
  }
  const bool succeeds = joined && !capture->is_invalid;
  give_if_asked(graph, succeeds ? capture->graph : nullptr);
  if (succeeds) return;
  Journal& journal = machine().journal;
  if (!capture->is_invalid)
    journal.fail(
        hosting::kRefused,
        journal.this_call() + " was refused: another stream of the capture has not been joined");
  machine().destroy(*capture->graph);
  refuse(capture->is_invalid ? Code::capture_invalidated : Code::capture_unjoined);
}
KW_ALL(cudaStreamEndCapture, cuStreamEndCapture, hipStreamEndCapture, end_capture)

void get_capture_status(CUstream handle, int* status) {
  const Capture* capture = machine().stream(handle).capture.get();
  give(status, cudaStreamCaptureStatusNone);
  if (capture == nullptr) return;
  give(status,
       capture->is_invalid ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive);
}
KW_ALL(cudaStreamIsCapturing, cuStreamIsCapturing, hipStreamIsCapturing, get_capture_status)

void get_capture_with_edges(CUstream handle, int* status, unsigned long long* id, CUgraph* graph,
                            Node*** nodes, void** edges, std::size_t* count) {
  get_capture_status(handle, status);
  Stream& stream = machine().stream(handle);
  if (!stream.capture) return;
  give_if_asked(id, stream.capture->id);
  give_if_asked(graph, stream.capture->graph);
  give_if_asked(nodes, stream.frontier.data());
  give_if_asked(edges, nullptr);
  give_if_asked(count, stream.frontier.size());
}
KW_EXPORT(runtime, cudaStreamGetCaptureInfo_v3, get_capture_with_edges)
KW_EXPORT(driver, cuStreamGetCaptureInfo_v3, get_capture_with_edges)
#undef cudaStreamGetCaptureInfo
KW_EXPORT(runtime, cudaStreamGetCaptureInfo, get_capture_with_edges)

void get_capture(CUstream stream, int* status, unsigned long long* id, CUgraph* graph,
                 Node*** nodes, std::size_t* count) {
  get_capture_with_edges(stream, status, id, graph, nodes, nullptr, count);
}
KW_EXPORT(runtime, cudaStreamGetCaptureInfo_v2, get_capture)
KW_EXPORT(driver, cuStreamGetCaptureInfo_v2, get_capture)

void exchange_capture_mode(int* mode) {
  require(mode != nullptr);
  const bool relaxed =
      std::exchange(this_thread().relaxes_capture, *mode != cudaStreamCaptureModeGlobal);
  *mode = relaxed ? cudaStreamCaptureModeRelaxed : cudaStreamCaptureModeGlobal;
}
KW_ALL(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode,
       hipThreadExchangeStreamCaptureMode, exchange_capture_mode)

}  // namespace
}  // namespace kw::libraries

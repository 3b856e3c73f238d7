// Stream capture in the stand-in driver: one capture at a time, in the global mode. A captured
// launch runs at once, as all do here.

#include <cuda.h>

#include <memory>
#include <utility>

#include "tests/runtime/stand_ins/gpu.h"

using kw::stand_in::gpu;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode**, size_t*) {
  const bool is_captured = stream != nullptr && stream == gpu().capture.stream;
  *status = is_captured ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  *id = gpu().capture.id;
  *graph = reinterpret_cast<CUgraph>(&gpu().capture);
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  const bool was_relaxed =
      std::exchange(kw::stand_in::is_relaxed(), *mode == CU_STREAM_CAPTURE_MODE_RELAXED);
  *mode = was_relaxed ? CU_STREAM_CAPTURE_MODE_RELAXED : CU_STREAM_CAPTURE_MODE_GLOBAL;
  return CUDA_SUCCESS;
}

CUresult cuUserObjectCreate(CUuserObject* object, void* pointer, CUhostFn destroy, unsigned,
                            unsigned) {
  *object = reinterpret_cast<CUuserObject>(new std::shared_ptr<void>(pointer, destroy));
  return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph, CUuserObject object, unsigned, unsigned) {
  const std::unique_ptr<std::shared_ptr<void>> moved(
      reinterpret_cast<std::shared_ptr<void>*>(object));
  gpu().capture.retained.push_back(*moved);
  return CUDA_SUCCESS;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

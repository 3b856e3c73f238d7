#pragma once

#include <memory>

#include "runtime/cuda/driver.h"
#include "runtime/device/links.h"

namespace kw {

std::unique_ptr<Links> make_cuda_links(const CudaDriver& driver, CUdevice device,
                                       CUcontext context);

}  // namespace kw

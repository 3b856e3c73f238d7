#pragma once

#include <memory>

#include "runtime/device/links.h"
#include "runtime/hip/hip_api.h"

namespace kw {

inline constexpr int kHipPeerAccessAlreadyEnabled = 704;

std::unique_ptr<Links> make_hip_links(const HipApi& api, int ordinal);

}  // namespace kw

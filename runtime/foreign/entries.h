#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/device/device_backend.h"
#include "runtime/foreign/probe.h"

namespace kw::foreign {

/// What compiled code says about one of its kernels.
struct Entry {
  std::string symbol;
  /// Their sizes, and in PTX some of their types.
  std::optional<std::vector<Parameter>> parameters = {};
  KernelLimits limits = {};
};

/// Throws InputError if the code is damaged.
std::vector<Entry> read_entries(const Binary& binary);

std::vector<std::string> symbols_of(std::span<const Entry> entries);

}  // namespace kw::foreign

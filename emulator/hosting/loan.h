#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <span>
#include <vector>

#include "emulator/kernel_record.h"
#include "emulator/state/region.h"
#include "runtime/device/device_backend.h"

namespace kw::hosting {

/// While `verify` runs a user's host code, it lends its device to our CUDA libraries. They then
/// leave each launch to that device and its checkers, which know the buffers' roles.
struct Loan {
  const Target& target;
  std::span<const std::span<std::byte>> buffers;
  /// `own` is the memory that the host code has allocated, and its variables.
  std::function<void(const emulator::KernelRecord& kernel, const LaunchShape& shape,
                     void** arguments, const std::vector<emulator::Region>& own)>
      launch;
  /// A copy or a fill has written there.
  std::function<void(std::span<const std::byte>)> wrote;

  // The libraries set these.
  /// The first, after which no more is launched. The host code is told of none: it might exit.
  std::exception_ptr fault = {};
  std::function<void()> on_end = {};
};

/// That of this thread, or null.
Loan*& current_loan();

/// Runs `code` under the loan, and then throws its fault.
void lend(Loan& loan, const std::function<void()>& code);

}  // namespace kw::hosting

#pragma once

namespace kw::emulator {

/// The scheduler's part of a GPU thread.
struct Task {
  void* context = nullptr;
  Task* next = nullptr;
};

}  // namespace kw::emulator

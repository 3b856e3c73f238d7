#pragma once

#include <map>
#include <memory_resource>
#include <mutex>
#include <vector>

namespace kw::emulator {

/// The heap, with a request for huge pages on large blocks. Page faults otherwise cost ten times
/// what it takes to fill them.
std::pmr::memory_resource& huge_page_memory();

/// Memory for the stamps of one run, which come in a few sizes. Safe between threads.
class StampMemory final : public std::pmr::memory_resource {
 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::mutex mutex_;
  std::pmr::monotonic_buffer_resource fresh_{&huge_page_memory()};
  /// By size.
  std::map<std::size_t, std::vector<void*>> freed_;
};

}  // namespace kw::emulator

#include "emulator/check/stamp_memory.h"

#include <sys/mman.h>

namespace kw::emulator {
namespace {

class HugePageMemory final : public std::pmr::memory_resource {
  static constexpr std::size_t kHugePage = std::size_t{2} << 20;

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    const bool is_large = bytes >= kHugePage;
    void* block =
        std::pmr::new_delete_resource()->allocate(bytes, is_large ? kHugePage : alignment);
    if (is_large) madvise(block, bytes, MADV_HUGEPAGE);
    return block;
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, bytes,
                                                bytes >= kHugePage ? kHugePage : alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace

std::pmr::memory_resource& huge_page_memory() {
  // A program under `sanitize` may launch while it exits.
  static auto* const memory = new HugePageMemory;
  return *memory;
}

void* StampMemory::do_allocate(std::size_t bytes, std::size_t /*alignment*/) {
  const std::lock_guard lock(mutex_);
  std::vector<void*>& freed = freed_[bytes];
  if (freed.empty()) return fresh_.allocate(bytes);
  void* block = freed.back();
  freed.pop_back();
  return block;
}

void StampMemory::do_deallocate(void* block, std::size_t bytes, std::size_t /*alignment*/) {
  const std::lock_guard lock(mutex_);
  freed_[bytes].push_back(block);
}

}  // namespace kw::emulator

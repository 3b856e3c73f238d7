#include "emulator/libraries/machine/memory.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include "emulator/execute/global_memory.h"
#include "emulator/hosting/loan.h"
#include "emulator/libraries/machine/refusal.h"
#include "emulator/state/fault.h"
#include "support/arithmetic.h"

namespace kw::libraries {
namespace {

constexpr std::uint64_t kGapBytes = std::uint64_t{8} << 20;
constexpr std::size_t kQuarantined = 1024;
constexpr std::string_view kBufferPrefix = "buffer #";

void forget_values(Allocation& allocation) {
  const std::uint64_t pages = ceil_div(allocation.bytes, kPageBytes);
  if (allocation.kind == MemoryKind::device && pages != 0)
    allocation.written = emulator::Mapping(pages * sizeof(ByteSet));
}

}  // namespace

AllocationPtr Memory::add(MemoryKind kind, std::uint64_t bytes, int device, const void* owner) {
  auto allocation =
      std::make_shared<Allocation>(Allocation{.kind = kind,
                                              .bytes = bytes,
                                              .name = fmt::format("{}{}", kBufferPrefix, ++count_),
                                              .device = device,
                                              .owner = owner,
                                              .made = this_call()});
  allocated_bytes_ += bytes;
  return allocation;
}

AllocationPtr Memory::allocate(MemoryKind kind, std::uint64_t bytes, int device,
                               const void* owner) {
  require(bytes <= emulator::GlobalMemory::capacity() - allocated_bytes_, Code::out_of_memory);
  // `verify` compares the runs of host code by their addresses, so each must get the same.
  if (hosting::current_loan() != nullptr) {
    for (const auto& [address, old] : allocations_) {
      if (old->freed == nullptr || old->is_variable || old->kind != MemoryKind::device ||
          kind != old->kind || old->bytes != bytes || old->owner != owner)
        continue;
      revive(old);
      old->is_pooled = false;
      return old;
    }
  }
  const AllocationPtr allocation = add(kind, bytes, device, owner);
  allocation->mapping = emulator::Mapping(bytes + 2 * kGapBytes);
  allocation->data = allocation->mapping.data() + kGapBytes;
  // The Guard opens it.
  if (kind == MemoryKind::device)
    mprotect(allocation->mapping.data(), allocation->mapping.size(), PROT_NONE);
  forget_values(*allocation);
  named_[allocation->name] = allocation.get();
  return allocations_[allocation->address()] = allocation;
}

AllocationPtr Memory::allocate_variable(MemoryKind kind, std::uint64_t bytes, int device,
                                        const void* owner, std::string name) {
  const AllocationPtr allocation = allocate(kind, bytes, device, owner);
  named_.erase(std::exchange(allocation->name, std::move(name)));
  allocation->is_variable = true;
  allocation->written = {};
  return allocation;
}

AllocationPtr Memory::adopt(void* data, std::uint64_t bytes, int device, const void* owner) {
  const auto address = reinterpret_cast<std::uint64_t>(data);
  const auto next = allocations_.lower_bound(address);
  require(!near(data) && (next == allocations_.end() || next->first >= address + bytes),
          Code::already_registered);
  const AllocationPtr allocation = add(MemoryKind::registered, bytes, device, owner);
  allocation->data = static_cast<std::byte*>(data);
  named_[allocation->name] = allocation.get();
  return allocations_[address] = allocation;
}

AllocationPtr Memory::borrow(std::span<std::byte> buffer) {
  const AllocationPtr allocation = std::make_shared<Allocation>(Allocation{
      .data = buffer.data(), .bytes = buffer.size(), .name = "an argument", .is_borrowed = true});
  return allocations_[allocation->address()] = allocation;
}

void Memory::release(const AllocationPtr& allocation) {
  if (allocation->is_borrowed) {
    allocation->freed = this_call();
    allocations_.erase(allocation->address());
    return;
  }
  const auto forget = [&](const AllocationPtr& old) {
    named_.erase(old->name);
    allocations_.erase(old->address());
  };
  allocation->freed = this_call();
  allocation->marks.clear();
  allocation->filled.clear();
  allocation->written = {};
  allocated_bytes_ -= allocation->bytes;
  if (allocation->kind == MemoryKind::registered) {
    const std::span<std::byte> pages = allocation->whole_pages();
    if (!pages.empty()) mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE);
    return forget(allocation);
  }
  madvise(allocation->mapping.data(), allocation->mapping.size(), MADV_DONTNEED);
  mprotect(allocation->mapping.data(), allocation->mapping.size(), PROT_NONE);
  quarantine_.push_back(allocation);
  if (quarantine_.size() <= kQuarantined) return;
  forget(quarantine_.front());
  quarantine_.pop_front();
}

void Memory::revive(const AllocationPtr& allocation) {
  forget_values(*allocation);
  if (allocation->freed == nullptr) return;
  std::erase(quarantine_, allocation);
  allocation->freed = nullptr;
  allocated_bytes_ += allocation->bytes;
  named_[allocation->name] = allocation.get();
  allocations_[allocation->address()] = allocation;
}

void Memory::report_leaks(const void* owner) {
  for (const auto& [address, allocation] : allocations_) {
    if (allocation->freed != nullptr || allocation->is_variable || allocation->is_borrowed)
      continue;
    if (allocation->kind == MemoryKind::registered) continue;
    if (owner != nullptr && allocation->owner != owner) continue;
    journal_.warn(hosting::kLeak, fmt::format("{} bytes were never freed; they were allocated {}",
                                              allocation->bytes, describe(*allocation->made)));
  }
}

void Memory::release_all(const void* owner) {
  std::vector<AllocationPtr> owned;
  for (const auto& [address, allocation] : allocations_) {
    if (allocation->freed == nullptr && allocation->owner == owner) owned.push_back(allocation);
  }
  for (const AllocationPtr& allocation : owned) release(allocation);
}

AllocationPtr Memory::near(const void* address) const {
  const auto number = reinterpret_cast<std::uint64_t>(address);
  const auto reaches = [&](const Allocation& allocation) {
    const auto start = reinterpret_cast<std::uint64_t>(allocation.mapping.data());
    return allocation.contains(number, 1) || number - start < allocation.mapping.size();
  };
  const auto next = allocations_.upper_bound(number);
  if (next != allocations_.end() && reaches(*next->second)) return next->second;
  if (next == allocations_.begin() || !reaches(*std::prev(next)->second)) return nullptr;
  return std::prev(next)->second;
}

AllocationPtr Memory::at(const void* address) const {
  const AllocationPtr found = near(address);
  const bool holds = found && found->freed == nullptr &&
                     found->contains(reinterpret_cast<std::uint64_t>(address), 1);
  return holds ? found : nullptr;
}

const Origin* Memory::this_call() {
  return intern({fmt::format("by {}", current_call().name), hosting::CallStack::here()});
}

std::string Memory::with_origins(std::string message) {
  const std::size_t start = message.find(kBufferPrefix);
  if (start == std::string::npos) return message;
  const std::size_t end = message.find_first_not_of("0123456789", start + kBufferPrefix.size());
  const auto found = named_.find(message.substr(start, end - start));
  if (found == named_.end()) return message;
  const Allocation& allocation = *found->second;
  message += fmt::format("\n{} was allocated {}", allocation.name, describe(*allocation.made));
  if (allocation.freed != nullptr) message += ",\nand freed " + describe(*allocation.freed);
  return message;
}

void Memory::report_stray(const Allocation& allocation, std::uint64_t address,
                          const std::string& what, const std::string& where) {
  journal_.fail(allocation.freed != nullptr ? hosting::kUseAfterFree : emulator::kOutOfBounds,
                with_origins(fmt::format("{} at offset {} of {} ({} bytes)\n{}", what,
                                         static_cast<std::int64_t>(address - allocation.address()),
                                         allocation.name, allocation.bytes, where)));
}

}  // namespace kw::libraries

#include "emulator/libraries/machine/recording.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstring>

#include "emulator/state/fault.h"
#include "support/arithmetic.h"

namespace kw::libraries {
namespace {

using emulator::AccessKind;

/// Whether the process has memory there, other than around the thread's own stack.
bool is_hosts(const emulator::Thread& thread, std::uint64_t address) {
  constexpr std::uint64_t kAroundLocals = std::uint64_t{1} << 20;
  if (thread.locals_bytes != 0 && address - thread.locals + kAroundLocals < 2 * kAroundLocals)
    return false;
  return msync(std::bit_cast<void*>(address - address % sysconf(_SC_PAGESIZE)), 1, MS_ASYNC) == 0;
}

ByteSet bytes_used(const Recording::Page& page, bool Usage::* how) {
  ByteSet bytes;
  for (const Recording::Use& use : page.uses) {
    if (use.usage.*how) bytes.add(use.bytes);
  }
  return bytes;
}

void add_to_digest(std::size_t& digest, const void* start, std::uint64_t bytes) {
  digest = digest * 31 + std::hash<std::string_view>()({static_cast<const char*>(start), bytes});
}

void add_to_digest(std::size_t& digest, const std::byte* page, const ByteSet& bytes) {
  digest += reinterpret_cast<std::size_t>(page) * (bytes.empty() ? 0 : 1);
  bytes.for_runs([&](std::uint64_t first, std::uint64_t count) {
    add_to_digest(digest += first, page + first, count);
  });
}

}  // namespace

Recording::Recording(const Memory& memory, const std::vector<AllocationPtr>& allocations,
                     const emulator::KernelRecord& kernel, bool overlapped,
                     emulator::FindingLog& log, std::optional<std::uint8_t> garbage)
    : memory_(memory), kernel_(kernel), overlapped_(overlapped), log_(log), garbage_(garbage) {
  for (const AllocationPtr& allocation : allocations) {
    addresses_.push_back(allocation->address());
    buffers_.push_back({allocation});
  }
}

void Recording::save(const Allocation& allocation, std::uint64_t index, Page& page) {
  page.other = std::make_unique_for_overwrite<std::array<std::byte, kPageBytes>>();
  std::memcpy(page.other->data(), allocation.data + index * kPageBytes,
              std::min(kPageBytes, allocation.bytes - index * kPageBytes));
}

void Recording::access(const emulator::Thread& thread, const emulator::Region& region,
                       std::uint64_t offset, std::uint64_t bytes, emulator::AccessMode mode) {
  const auto found = std::ranges::lower_bound(addresses_, region.begin);
  // The emulator has variables of its own, such as a grid's barrier.
  if (found == addresses_.end() || *found != region.begin) return;
  Buffer& buffer = buffers_[found - addresses_.begin()];
  const Allocation& allocation = *buffer.allocation;
  if (buffer.pages.empty()) buffer.pages.resize(ceil_div(allocation.bytes, kPageBytes));
  const char* source = kernel_.sites[thread.site].source;
  const Usage usage{mode.kind != AccessKind::read, mode.has(emulator::kSignals),
                    overlapped_ && !thread.clock.knowledge.awaited_last_launch,
                    mode.kind != AccessKind::write};
  for_pages(offset, bytes, [&](std::uint64_t index, std::uint64_t first, std::uint64_t count) {
    if (!buffer.pages[index]) buffer.pages[index] = std::make_unique<Page>();
    Page& page = *buffer.pages[index];
    const ByteSet* written = allocation.written_in(index);
    if (mode.kind != AccessKind::write && written != nullptr && !written->holds(first, count) &&
        !page.changed.holds(first, count)) {
      read_unwritten(thread, region, buffer, index * kPageBytes + first, count);
    }
    if (usage.writes) {
      if (!page.other) save(allocation, index, page);
      page.changed.add(first, count);
      page.store_starts.add(first, 1);
    }
    for (Use& use : page.uses) {
      if (use.source == source && use.usage == usage) return use.bytes.add(first, count);
    }
    page.uses.push_back({source, usage, ByteSet::of(first, count)});
  });
}

void Recording::read_unwritten(const emulator::Thread& thread, const emulator::Region& region,
                               Buffer& buffer, std::uint64_t offset, std::uint64_t bytes) {
  const Allocation& allocation = *buffer.allocation;
  const std::uint64_t index = offset / kPageBytes;
  Page& page = *buffer.pages[index];
  bool takes_written = false;
  for (std::uint64_t byte = offset % kPageBytes; byte < offset % kPageBytes + bytes; ++byte)
    takes_written |= allocation.written_in(index)->holds(byte) || page.changed.holds(byte);
  (takes_written ? reads_padding_ : reads_unwritten_alone_) = true;
  for (std::uint64_t at = offset; at < offset + bytes; ++at) {
    const std::uint64_t byte = at % kPageBytes;
    if (allocation.written_in(index)->holds(byte) || page.changed.holds(byte)) continue;
    log_.add(emulator::Severity::if_used, emulator::kUninitializedRead,
             kernel_.sites[thread.site].source, region.name, [&] {
               return fmt::format("{} has not been written when it is\nread at {}",
                                  describe_offset(region, at), describe_thread(kernel_, thread));
             });
    if (!garbage_) return;
    if (!page.other) save(allocation, index, page);
    page.changed.add(byte, 1);
    allocation.data[at] = std::byte{*garbage_};
  }
}

bool Recording::stray(const emulator::Thread& thread, std::uint64_t address, std::uint64_t bytes,
                      emulator::AccessMode mode) {
  constexpr std::array kKinds = {"read", "write", "atomic update"};
  const AllocationPtr allocation = memory_.near(std::bit_cast<const void*>(address));
  if (allocation && allocation->freed == nullptr && allocation->contains(address, bytes)) {
    needs_more_ = true;
    return false;
  }
  if (!allocation && !is_hosts(thread, address)) return false;
  if (stray_places_.emplace(kernel_.sites[thread.site].source, allocation.get()).second) {
    strays_.push_back(
        {allocation, address,
         fmt::format("{} of {} bytes", kKinds.at(static_cast<std::size_t>(mode.kind)), bytes),
         "at " + describe_thread(kernel_, thread)});
  }
  // A gap is ours, so the launch can go on, and show what else is wrong with it.
  ended_at_stray_ = !allocation || allocation->kind == MemoryKind::registered ||
                    memory_.near(std::bit_cast<const void*>(address + bytes - 1)) != allocation;
  return !ended_at_stray_;
}

void Recording::swap() {
  for_used_pages([](const AllocationPtr& allocation, std::uint64_t index, Page& page) {
    std::byte* memory = allocation->data + index * kPageBytes;
    page.changed.for_runs([&](std::uint64_t first, std::uint64_t count) {
      std::swap_ranges(memory + first, memory + first + count, page.other->data() + first);
    });
  });
}

bool Recording::find_copies_of(const Recording& other, std::uint8_t garbage) {
  bool only_copies = true;
  for (std::size_t buffer = 0; buffer < buffers_.size(); ++buffer) {
    const auto& ours = buffers_[buffer].pages;
    const auto& theirs = other.buffers_[buffer].pages;
    if (ours.size() != theirs.size()) return false;
    for (std::size_t index = 0; index < ours.size(); ++index) {
      const ByteSet written = ours[index] ? bytes_used(*ours[index], &Usage::writes) : ByteSet();
      if (written != (theirs[index] ? bytes_used(*theirs[index], &Usage::writes) : ByteSet()))
        return false;
      const std::byte* memory = buffers_[buffer].allocation->data + index * kPageBytes;
      written.for_runs([&](std::uint64_t first, std::uint64_t count) {
        for (std::uint64_t byte = first; byte < first + count; ++byte) {
          if (memory[byte] == (*ours[index]->other)[byte]) continue;
          only_copies &= memory[byte] == std::byte{garbage};
          ours[index]->padding.add(byte, 1);
        }
      });
    }
  }
  return only_copies;
}

bool Recording::stores_padding_alone() const {
  bool found = false;
  for_used_pages([&](const auto&, auto, const Page& page) {
    page.padding.for_runs([&](std::uint64_t first, std::uint64_t count) {
      const std::uint64_t end = first + count;
      int edges =
          end == kPageBytes || page.store_starts.holds(end) || !page.changed.holds(end) ? 1 : 0;
      for (std::uint64_t byte = first; byte < end; ++byte)
        edges += page.store_starts.holds(byte) ? 1 : 0;
      found |= edges >= 2;
    });
  });
  return found;
}

void Recording::forget_padding() {
  for_used_pages([](const auto&, auto, Page& page) { page.padding = {}; });
}

void Recording::write_again() const {
  for_used_pages([](const AllocationPtr& allocation, std::uint64_t index, const Page& page) {
    page.changed.for_runs([&](std::uint64_t first, std::uint64_t count) {
      std::memcpy(allocation->data + index * kPageBytes + first, page.other->data() + first, count);
    });
  });
}

std::size_t Recording::digest() const {
  std::size_t digest = 0;
  for_used_pages([&](const AllocationPtr& allocation, std::uint64_t index, const Page& page) {
    add_to_digest(digest, allocation->data + index * kPageBytes, bytes_used(page, &Usage::writes));
  });
  return digest;
}

std::optional<std::size_t> Recording::digest_of_reads() const {
  if (std::ranges::any_of(buffers_,
                          [](const Buffer& buffer) { return buffer.allocation->freed != nullptr; }))
    return std::nullopt;
  std::size_t digest = 0;
  for_used_pages([&](const AllocationPtr& allocation, std::uint64_t index, const Page& page) {
    ByteSet read = bytes_used(page, &Usage::reads);
    add_to_digest(digest, allocation->data + index * kPageBytes, read);
    if (const ByteSet* written = allocation->written_in(index)) {
      read.remove(*written);
      add_to_digest(digest, &read, sizeof read);
    }
  });
  return digest;
}

bool Recording::wrote_in(std::uint64_t page) const {
  const auto next = std::ranges::upper_bound(addresses_, page);
  if (next == addresses_.begin()) return true;
  const Buffer& buffer = buffers_[next - addresses_.begin() - 1];
  const std::uint64_t index = (page - buffer.allocation->address()) / kPageBytes;
  return index >= buffer.pages.size() || (buffer.pages[index] && buffer.pages[index]->other);
}

}  // namespace kw::libraries

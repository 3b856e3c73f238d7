#pragma once

#include <array>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "emulator/check/finding_log.h"
#include "emulator/check/observer.h"
#include "emulator/libraries/machine/memory.h"

namespace kw::libraries {

/// What one run of a launch does to global memory: enough to judge it against other work, to
/// compare it with another run, and to take it back.
class Recording final : public emulator::Observer {
 public:
  struct Use {
    /// As in a SiteRecord.
    const char* source;
    Usage usage;
    ByteSet bytes = {};
  };

  struct Page {
    std::vector<Use> uses;
    ByteSet changed;
    /// Those of them that are copies of bytes which were never written.
    ByteSet padding;
    /// The first byte of each store.
    ByteSet store_starts;
    /// What the changed bytes held before.
    std::unique_ptr<std::array<std::byte, kPageBytes>> other;
  };

  struct Buffer {
    AllocationPtr allocation;
    std::vector<std::unique_ptr<Page>> pages;
  };

  /// An access that is within no live allocation. The pointer is null for the host's memory.
  struct Stray {
    AllocationPtr allocation;
    std::uint64_t address;
    std::string what;
    std::string where;
  };

  /// `allocations` are sorted by address. With `garbage`, a byte that has never been written is
  /// read as that.
  Recording(const Memory& memory, const std::vector<AllocationPtr>& allocations,
            const emulator::KernelRecord& kernel, bool overlapped, emulator::FindingLog& log,
            std::optional<std::uint8_t> garbage);

  void access(const emulator::Thread& thread, const emulator::Region& region, std::uint64_t offset,
              std::uint64_t bytes, emulator::AccessMode mode) override;
  bool stray(const emulator::Thread& thread, std::uint64_t address, std::uint64_t bytes,
             emulator::AccessMode mode) override;

  /// Takes the run's writes back, or the next time, makes them again.
  void swap();
  /// Once they have been taken back, makes them as often as it is called.
  void write_again() const;
  /// Of the bytes that it has written, as they are now.
  std::size_t digest() const;
  /// Of those that it has read, and of whether each has been written. None if some are freed.
  std::optional<std::size_t> digest_of_reads() const;
  /// Whether it has written in that page, which is named as in a PageSet.
  bool wrote_in(std::uint64_t page) const;

  /// Whether it has read unwritten bytes, but only in accesses that took written ones too.
  bool reads_only_padding() const { return reads_padding_ && !reads_unwritten_alone_; }
  /// This run's writes are taken back, and those of `other` are in place. Returns whether they
  /// differ only in copies of that one's garbage, and notes those as padding.
  bool find_copies_of(const Recording& other, std::uint8_t garbage);
  /// Whether one of its stores had nothing but what that has noted, and so was of no structure.
  bool stores_padding_alone() const;
  void forget_padding();

  const std::vector<Buffer>& buffers() const { return buffers_; }
  const std::vector<Stray>& strays() const { return strays_; }
  /// Whether it ended at a live allocation that was not among those given.
  bool needs_more() const { return needs_more_; }

  /// Whether it ended at the last of its strays.
  bool ended_at_stray() const { return ended_at_stray_; }

  /// Calls `visit` with the allocation, the number and the record of each page that was used.
  template <class Visit>
  void for_used_pages(Visit visit) const {
    for (const Buffer& buffer : buffers_) {
      for (std::size_t index = 0; index < buffer.pages.size(); ++index) {
        if (buffer.pages[index]) visit(buffer.allocation, index, *buffer.pages[index]);
      }
    }
  }

 private:
  void read_unwritten(const emulator::Thread& thread, const emulator::Region& region,
                      Buffer& buffer, std::uint64_t offset, std::uint64_t bytes);
  static void save(const Allocation& allocation, std::uint64_t index, Page& page);

  const Memory& memory_;
  const emulator::KernelRecord& kernel_;
  bool overlapped_;
  emulator::FindingLog& log_;
  std::optional<std::uint8_t> garbage_;
  std::vector<std::uint64_t> addresses_;
  std::vector<Buffer> buffers_;
  std::vector<Stray> strays_;
  std::set<std::pair<const char*, const Allocation*>> stray_places_;
  bool needs_more_ = false;
  bool reads_padding_ = false;
  bool reads_unwritten_alone_ = false;
  bool ended_at_stray_ = false;
};

}  // namespace kw::libraries

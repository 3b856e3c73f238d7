#include <fmt/core.h>

#include <cstring>

#include "emulator/libraries/machine/engine.h"
#include "emulator/libraries/machine/host_heap.h"
#include "emulator/libraries/machine/refusal.h"
#include "emulator/state/fault.h"

namespace kw::libraries {
namespace {

/// The pages of an allocation that a transfer uses, gathered a row at a time.
class Footprint {
 public:
  Footprint(Engine& engine, AllocationPtr allocation, Mark mark, const Turn& turn)
      : engine_(engine), allocation_(std::move(allocation)), mark_(mark), turn_(turn) {}

  void add(const std::byte* row, std::uint64_t bytes) {
    if (!allocation_) return;
    for_pages(row - allocation_->data, bytes, [&](auto page, auto first, auto count) {
      if (page != page_) finish();
      page_ = page;
      mark_.bytes.add(first, count);
    });
  }

  void finish() {
    if (mark_.bytes.empty()) return;
    engine_.conflicts.add(*allocation_, page_, mark_, turn_);
    engine_.guard.watch(allocation_);
    mark_.bytes = {};
  }

 private:
  Engine& engine_;
  AllocationPtr allocation_;
  Mark mark_;
  const Turn& turn_;
  std::uint64_t page_ = 0;
};

/// Calls `visit` with the offset in the row and the length of each run that was never written.
template <class Visit>
void for_unwritten(const Allocation* allocation, const std::byte* row, std::uint64_t bytes,
                   Visit visit) {
  if (allocation == nullptr || allocation->written_in(0) == nullptr) return;
  const std::uint64_t offset = row - allocation->data;
  for_pages(offset, bytes, [&](auto page, auto first, auto count) {
    if (allocation->written_in(page)->holds(first, count)) return;
    ByteSet missing = ByteSet::of(first, count);
    missing.remove(*allocation->written_in(page));
    missing.for_runs([&](auto at, auto length) { visit(page * kPageBytes + at - offset, length); });
  });
}

void set_written(Allocation& allocation, const std::byte* start, std::uint64_t bytes,
                 bool written) {
  for_pages(start - allocation.data, bytes, [&](auto page, auto first, auto count) {
    ByteSet& set = *allocation.written_in(page);
    written ? set.add(first, count) : set.remove(first, count);
  });
}

}  // namespace

AllocationPtr Engine::locate(const Rows& rows, const Extent& extent, std::string_view what) {
  AllocationPtr allocation = memory.near(rows.start);
  const auto address = reinterpret_cast<std::uint64_t>(rows.start);
  const std::uint64_t bytes =
      (extent.depth - 1) * rows.slice_pitch + (extent.height - 1) * rows.pitch + extent.width;
  if (!allocation) {
    const std::optional<std::uint64_t> within = bytes_within_heap_block(address, bytes);
    if (!within) return nullptr;
    journal.fail(
        emulator::kOutOfBounds,
        fmt::format("{} of {} bytes of the host, whose block from malloc or new ends after "
                    "{}\nby {}",
                    what, bytes, *within, journal.this_call()));
    refuse(Code::invalid_value);
  }
  if (allocation->freed == nullptr && allocation->contains(address, bytes)) return allocation;
  memory.report_stray(*allocation, address, fmt::format("{} of {} bytes", what, bytes),
                      "by " + journal.this_call());
  refuse(Code::invalid_value);
}

void Engine::transfer(const Transfer& transfer, const Turn& turn) {
  const Extent& extent = transfer.extent;
  if (extent.empty()) return;
  const bool copies = transfer.from.start != nullptr;
  const AllocationPtr to = locate(transfer.to, extent, "write");
  const AllocationPtr from = copies ? locate(transfer.from, extent, "read") : nullptr;
  Footprint reads(*this, from, {transfer.origin, {}}, turn);
  Footprint writes(*this, to, {transfer.origin, {.writes = true}}, turn);
  const bool keeps_track = to && to->written_in(0) != nullptr;
  std::optional<std::uint64_t> first_unwritten;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> unwritten;
  for (std::uint64_t row = 0; row < extent.height * extent.depth; ++row) {
    const auto start_of = [&](const Rows& rows) {
      return rows.start + row / extent.height * rows.slice_pitch + row % extent.height * rows.pitch;
    };
    std::byte* target = start_of(transfer.to);
    unwritten.clear();
    if (copies) {
      const std::byte* source = start_of(transfer.from);
      for_unwritten(from.get(), source, extent.width, [&](auto offset, auto bytes) {
        if (keeps_track) unwritten.emplace_back(offset, bytes);
        if (!keeps_track && !first_unwritten) first_unwritten = source + offset - from->data;
      });
      std::memmove(target, source, extent.width);
      reads.add(source, extent.width);
    } else {
      emulator::fill_pattern(target, extent.width, transfer.pattern, transfer.pattern_bytes);
    }
    if (keeps_track) set_written(*to, target, extent.width, true);
    for (const auto& [offset, bytes] : unwritten) set_written(*to, target + offset, bytes, false);
    writes.add(target, extent.width);
    if (hosting::current_loan() != nullptr) hosting::current_loan()->wrote({target, extent.width});
  }
  reads.finish();
  writes.finish();
  if (!first_unwritten) return;
  journal.warn(emulator::kUninitializedRead,
               memory.with_origins(fmt::format(
                   "offset {} of {} has not been written when it is\ncopied to the host {}",
                   *first_unwritten, from->name, memory.describe(*transfer.origin))));
}

}  // namespace kw::libraries

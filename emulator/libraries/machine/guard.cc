#include "emulator/libraries/machine/guard.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace kw::libraries {
namespace {

constexpr std::uint64_t kChunkBytes = std::uint64_t{256} << 10;
constexpr int kOpen = PROT_READ | PROT_WRITE;

Guard* the_guard = nullptr;

bool is_write_fault([[maybe_unused]] const void* context) {
#ifdef __x86_64__
  return (static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & 2) != 0;
#else
  return false;
#endif
}

/// Returns whether it was blocked. A thread that blocks the signal would die of it.
bool mask_faults(int how) {
  sigset_t faults;
  sigset_t before;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  pthread_sigmask(how, &faults, &before);
  return sigismember(&before, SIGSEGV) != 0;
}

}  // namespace

Guard::Guard(std::recursive_mutex& mutex, Journal& journal, Memory& memory, Timeline& timeline,
             Conflicts& conflicts)
    : mutex_(mutex),
      journal_(journal),
      memory_(memory),
      timeline_(timeline),
      conflicts_(conflicts) {
  the_guard = this;
}

void Guard::enter() {
  if (depth_++ != 0) return;
  // Each time, since test frameworks set a handler of their own for each case.
  struct sigaction ours = {};
  struct sigaction before = {};
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGSEGV, &ours, &before);
  if (before.sa_sigaction != on_signal) programs_ = before;
  was_blocked_ = mask_faults(SIG_UNBLOCK);
}

void Guard::leave() {
  if (--depth_ != 0) return;
  for (const auto& [allocation, chunk] : opened_) protect(chunk, PROT_NONE);
  opened_.clear();
  if (std::exchange(waits_, timeline_.waits()) != waits_) stale_ = watched_;
  for (const AllocationPtr& allocation : stale_) {
    conflicts_.forget_what_is_over(*allocation);
    if (allocation->freed == nullptr) protect_marked(*allocation);
    if (allocation->marks.empty()) watched_.erase(allocation);
  }
  stale_.clear();
  if (was_blocked_) mask_faults(SIG_BLOCK);
}

void Guard::watch(const AllocationPtr& allocation) {
  if (allocation->kind == MemoryKind::device) return;
  watched_.insert(allocation);
  stale_.insert(allocation);
}

void Guard::protect(std::span<std::byte> range, int protection) {
  if (range.empty() || mprotect(range.data(), range.size(), protection) == 0) return;
  journal_.end("unavailable",
               fmt::format("cannot protect the emulator's memory: {}; the program may have more "
                           "allocations than vm.max_map_count allows",
                           std::strerror(errno)));
}

void Guard::protect_marked(Allocation& allocation) {
  const std::span<std::byte> pages = allocation.whole_pages();
  protect(pages, kOpen);
  std::span<std::byte> run;
  int protection = kOpen;
  for (const auto& [page, marks] : allocation.marks) {
    if (page * kPageBytes >= pages.size()) break;
    const bool written = std::ranges::any_of(marks, [](const Mark& m) { return m.usage.writes; });
    const int wanted = written ? PROT_NONE : PROT_READ;
    std::byte* start = pages.data() + page * kPageBytes;
    if (wanted != protection || start != run.data() + run.size()) {
      protect(run, std::exchange(protection, wanted));
      run = {start, 0};
    }
    run = {run.data(), run.size() + kPageBytes};
  }
  protect(run, protection);
}

void Guard::open_chunk(Allocation& allocation, std::byte* address) {
  const std::uint64_t index = (address - allocation.mapping.data()) / kChunkBytes;
  std::byte* start = allocation.mapping.data() + index * kChunkBytes;
  const std::span chunk(start,
                        std::min(kChunkBytes, allocation.mapping.size() - index * kChunkBytes));
  protect(chunk, kOpen);
  opened_.emplace_back(memory_.near(address), chunk);
  // Only now, so that memory which a program never uses costs nothing.
  const std::uint64_t offset = start - allocation.data;
  if (allocation.written.data() != nullptr && offset < allocation.bytes &&
      allocation.filled.insert(index).second) {
    emulator::fill_pattern(start, std::min(kChunkBytes, allocation.bytes - offset));
  }
}

bool Guard::on_fault(std::byte* address, bool writes) {
  const std::lock_guard lock(mutex_);
  const AllocationPtr allocation = memory_.near(address);
  if (!allocation) return false;
  const bool by_program = depth_ == 0;
  const std::uint64_t offset = address - allocation->data;
  if (allocation->kind == MemoryKind::device || allocation->freed != nullptr) {
    open_chunk(*allocation, address);
    if (!by_program) return true;
    journal_.fail(
        allocation->kind == MemoryKind::device ? hosting::kDevicePointer : hosting::kUseAfterFree,
        memory_.with_origins(fmt::format("offset {} of {} is {} by the host{}",
                                         static_cast<std::int64_t>(offset), allocation->name,
                                         writes ? "written" : "read",
                                         journal_.describe(hosting::CallStack::here()))));
    return true;
  }
  const std::span<std::byte> pages = allocation->whole_pages();
  if (offset >= pages.size()) return false;
  if (by_program) conflicts_.add_host_access(*allocation, offset, writes);
  protect(by_program ? pages.subspan(offset - offset % kPageBytes, kPageBytes) : pages, kOpen);
  stale_.insert(allocation);
  return true;
}

void Guard::on_signal(int number, siginfo_t* info, void* context) {
  const int error = errno;
  const bool is_ours =
      info->si_code == SEGV_ACCERR &&
      the_guard->on_fault(static_cast<std::byte*>(info->si_addr), is_write_fault(context));
  errno = error;
  if (is_ours) return;
  const struct sigaction& theirs = the_guard->programs_;
  if ((theirs.sa_flags & SA_SIGINFO) != 0) return theirs.sa_sigaction(number, info, context);
  // The instruction is tried again, and meets that.
  sigaction(number, &theirs, nullptr);
  if (info->si_code <= 0) raise(number);
}

}  // namespace kw::libraries

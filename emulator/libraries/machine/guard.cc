#include "emulator/libraries/machine/guard.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>

namespace kw::libraries {
namespace {

constexpr std::uint64_t kChunkBytes = std::uint64_t{256} << 10;
constexpr int kOpen = PROT_READ | PROT_WRITE;

Guard* the_guard = nullptr;
/// Spares most system calls the mutex.
std::atomic<bool> watches_any = false;

#ifdef __x86_64__
greg_t& register_of(void* context, int name) {
  return static_cast<ucontext_t*>(context)->uc_mcontext.gregs[name];
}
bool is_write_fault(void* context) { return (register_of(context, REG_ERR) & 2) != 0; }
/// Each takes some microseconds.
constexpr int kMostSteps = 1 << 16;
/// Returns whether it was set.
bool set_trap_flag(void* context, bool set) {
  constexpr greg_t kTrapFlag = 0x100;
  greg_t& flags = register_of(context, REG_EFL);
  return (std::exchange(flags, set ? flags | kTrapFlag : flags & ~kTrapFlag) & kTrapFlag) != 0;
}
#else
bool is_write_fault(void* /*context*/) { return false; }
constexpr int kMostSteps = 0;
bool set_trap_flag(void* /*context*/, bool /*set*/) { return false; }
#endif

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
  watches_any = !watched_.empty();
  steps_ = 0;
  if (was_blocked_) mask_faults(SIG_BLOCK);
}

void Guard::watch(const AllocationPtr& allocation) {
  if (allocation->kind == MemoryKind::device) return;
  watched_.insert(allocation);
  stale_.insert(allocation);
}

void Guard::open(const AllocationPtr& allocation) {
  if (allocation->kind != MemoryKind::device) {
    protect(allocation->whole_pages(), kOpen);
    return watch(allocation);
  }
  for (std::uint64_t offset = 0; offset < allocation->bytes; offset += kChunkBytes)
    open_chunk(*allocation, allocation->data + offset);
}

void Guard::protect(std::span<std::byte> range, int protection) {
  if (range.empty() || mprotect(range.data(), range.size(), protection) == 0) return;
  journal_.end("unavailable",
               fmt::format("cannot protect the emulator's memory: {}; the program may have more "
                           "allocations than vm.max_map_count allows",
                           std::strerror(errno)));
}

int Guard::protection_of(const Allocation& allocation, std::uint64_t page) const {
  int protection = kOpen;
  if (!allocation.marks.contains(page)) return protection;
  for (const Mark& mark : allocation.marks.at(page)) {
    if (!timeline_.is_over(mark.moment)) protection &= mark.usage.writes ? PROT_NONE : PROT_READ;
  }
  return protection;
}

void Guard::protect_marked(Allocation& allocation) {
  const std::span<std::byte> pages = allocation.whole_pages();
  protect(pages, kOpen);
  std::span<std::byte> run;
  int protection = kOpen;
  for (const auto& [page, marks] : allocation.marks) {
    if (page * kPageBytes >= pages.size()) break;
    const int wanted = protection_of(allocation, page);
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

void Guard::admit_system_call(const void* start, std::uint64_t bytes, bool writes) {
  const std::lock_guard lock(mutex_);
  const AllocationPtr allocation = depth_ == 0 ? memory_.at(start) : nullptr;
  if (!allocation || !watched_.contains(allocation)) return;
  const std::uint64_t offset = static_cast<const std::byte*>(start) - allocation->data;
  bool raced = false;
  for_pages(
      offset, std::min(bytes, allocation->bytes - offset), [&](auto page, auto first, auto count) {
        raced = raced ||
                conflicts_.add_host_access(*allocation, page, ByteSet::of(first, count), writes);
        if (allocation->marks.contains(page) &&
            page * kPageBytes < allocation->whole_pages().size())
          protect({allocation->data + page * kPageBytes, kPageBytes}, kOpen);
      });
  stale_.insert(allocation);
}

extern "C" void kw_host_uses(const void* start, std::size_t bytes, int writes) {
  if (watches_any) the_guard->admit_system_call(start, bytes, writes != 0);
}

void Guard::close_after_step(const AllocationPtr& allocation, std::uint64_t page, void* context) {
  if (protection_of(*allocation, page) == kOpen) return;
  if (steps_++ >= kMostSteps) {
    return journal_.warn(
        emulator::kPartlyChecked,
        memory_.with_origins(fmt::format("the host keeps using pages of {} that work in flight "
                                         "uses too, so a race with it may be missed",
                                         allocation->name)));
  }
  struct sigaction ours = {};
  struct sigaction before = {};
  ours.sa_sigaction = on_step;
  ours.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &ours, &before);
  if (before.sa_sigaction != on_step) programs_trap_ = before;
  sigdelset(&static_cast<ucontext_t*>(context)->uc_sigmask, SIGTRAP);
  set_trap_flag(context, true);
  stepping_.emplace_back(allocation, page);
}

void Guard::on_step(int number, siginfo_t* /*info*/, void* context) {
  Guard& guard = *the_guard;
  if (!set_trap_flag(context, false)) {
    sigaction(number, &guard.programs_trap_, nullptr);
    raise(number);
    return;
  }
  const int error = errno;
  const std::lock_guard lock(guard.mutex_);
  for (const auto& [allocation, page] : guard.stepping_) {
    if (allocation->freed != nullptr) continue;
    guard.protect({allocation->data + page * kPageBytes, kPageBytes},
                  guard.protection_of(*allocation, page));
  }
  guard.stepping_.clear();
  errno = error;
}

bool Guard::on_fault(std::byte* address, void* context) {
  const bool writes = is_write_fault(context);
  const std::lock_guard lock(mutex_);
  const AllocationPtr allocation = memory_.near(address);
  if (!allocation || allocation->is_borrowed) return false;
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
  if (by_program && !conflicts_.add_host_access(*allocation, offset / kPageBytes,
                                                ByteSet::of(offset % kPageBytes, 1), writes))
    close_after_step(allocation, offset / kPageBytes, context);
  protect(by_program ? pages.subspan(offset - offset % kPageBytes, kPageBytes) : pages, kOpen);
  stale_.insert(allocation);
  return true;
}

void Guard::on_signal(int number, siginfo_t* info, void* context) {
  const int error = errno;
  const bool is_ours = info->si_code == SEGV_ACCERR &&
                       the_guard->on_fault(static_cast<std::byte*>(info->si_addr), context);
  errno = error;
  if (is_ours) return;
  const struct sigaction& theirs = the_guard->programs_;
  if ((theirs.sa_flags & SA_SIGINFO) != 0) return theirs.sa_sigaction(number, info, context);
  // The instruction is tried again, and meets that.
  sigaction(number, &theirs, nullptr);
  if (info->si_code <= 0) raise(number);
}

}  // namespace kw::libraries

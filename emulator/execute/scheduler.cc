#include "emulator/execute/scheduler.h"

#include <boost/context/detail/fcontext.hpp>
#include <cstdlib>
#include <utility>

namespace kw::emulator {

// boost::context::fiber unwinds a stack that it drops, and translated code cannot be unwound. It
// also switches more often, so a short thread takes over half as long again.
namespace fcontext = boost::context::detail;

void Scheduler::reserve(std::size_t tasks, std::size_t stack_bytes) {
  // Tops a whole number of pages apart would all compete for a few cache sets.
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kStagger = 5 * 64;
  stack_stride_ = (stack_bytes + kPage - 1) / kPage * kPage + kStagger;
  if (stacks_.size() < tasks * stack_stride_) stacks_ = Mapping(tasks * stack_stride_);
  free_stacks_.reserve(tasks);
}

void Scheduler::run(std::size_t count, std::function<void(std::size_t)> body) {
  body_ = std::move(body);
  count_ = count;
  started_ = 0;
  stacks_used_ = 0;
  free_stacks_.clear();
  woken_ = {};
  yielded_ = {};
  switch_to(new_fiber(), caller_);
}

void Scheduler::suspend(Task& task) { switch_to(next_context(), task.context); }

void Scheduler::yield(Task& task) {
  if (woken_.empty() && started_ == count_ && yielded_.empty()) return;
  yielded_.push(task);
  suspend(task);
}

void Scheduler::pause(Task& task) {
  yielded_.push(task);
  switch_to(caller_, task.context);
}

void Scheduler::abandon() {
  void* dropped = nullptr;
  switch_to(caller_, dropped);
  std::abort();
}

void Scheduler::run_fiber(void* previous) {
  *leaving_ = previous;
  std::byte* stack = newest_stack_;
  do {
    body_(started_++);
  } while (woken_.empty() && started_ < count_);
  void* next = next_context();
  free_stacks_.push_back(stack);
  void* dropped = nullptr;
  switch_to(next, dropped);
  std::abort();
}

/// Woken tasks go first, so that a warp stays in the cache until it meets a block's barrier.
void* Scheduler::next_context() {
  if (!woken_.empty()) return woken_.pop().context;
  if (started_ < count_) return new_fiber();
  return yielded_.empty() ? caller_ : yielded_.pop().context;
}

void* Scheduler::new_fiber() {
  if (free_stacks_.empty()) {
    newest_stack_ = stacks_.data() + ++stacks_used_ * stack_stride_;
  } else {
    newest_stack_ = free_stacks_.back();
    free_stacks_.pop_back();
  }
  return fcontext::make_fcontext(newest_stack_, stack_stride_, [](fcontext::transfer_t from) {
    static_cast<Scheduler*>(from.data)->run_fiber(from.fctx);
  });
}

void Scheduler::switch_to(void* context, void*& saved) {
  leaving_ = &saved;
  void* previous = fcontext::jump_fcontext(context, this).fctx;
  *leaving_ = previous;
}

}  // namespace kw::emulator

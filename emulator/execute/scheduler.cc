#include "emulator/execute/scheduler.h"

#include <cstdlib>
#include <utility>

#include "support/arithmetic.h"

namespace kw::emulator {
namespace {

/// The scheduler owns the stacks.
struct BorrowedStack {
  void deallocate(boost::context::stack_context& /*stack*/) noexcept {}
};

}  // namespace

void Scheduler::Queue::push_back(Task& task) {
  if (std::exchange(task.is_queued, true)) return;
  task.next = nullptr;
  (head_ == nullptr ? head_ : tail_->next) = &task;
  tail_ = &task;
}

void Scheduler::Queue::push_front(Task& task) {
  if (std::exchange(task.is_queued, true)) return;
  if (head_ == nullptr) tail_ = &task;
  task.next = std::exchange(head_, &task);
}

void Scheduler::Queue::pop() {
  head_->is_queued = false;
  head_ = head_->next;
}

void Scheduler::prepare(std::size_t suspended, std::size_t stack_bytes,
                        std::function<void(Task&)> body) {
  // Tops a whole number of pages apart would all compete for a few cache sets.
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kStagger = 256;
  const std::size_t stride = round_up(stack_bytes, kPage) + kStagger;
  const bool fits = stride <= stack_stride_ && (suspended + 1) * stack_stride_ <= stacks_.size();
  if (!fits || idle_.size() != fibers_.size()) {
    idle_.clear();
    fibers_.clear();
    stack_stride_ = stride;
    if (stacks_.size() < (suspended + 1) * stride) stacks_ = Mapping((suspended + 1) * stride);
  }
  body_ = std::move(body);
  woken_ = added_ = yielded_ = {};
}

void Scheduler::suspend(Task& task) {
  task.fiber = running_;
  switch_to(next_fiber());
}

void Scheduler::yield(Task& task) {
  if (next_queue() == nullptr) return;
  yielded_.push_back(task);
  suspend(task);
}

void Scheduler::pause(Task& task) {
  yielded_.push_back(task);
  task.fiber = running_;
  switch_to(caller_);
}

void Scheduler::abandon() {
  switch_to(caller_);
  std::abort();
}

void Scheduler::work() {
  for (;;) {
    Queue* queue = next_queue();
    if (queue != nullptr && queue->front()->fiber == nullptr) {
      Task& task = *queue->front();
      queue->pop();
      body_(task);
    } else {
      idle_.push_back(running_);
      switch_to(next_fiber());
    }
  }
}

Scheduler::Queue* Scheduler::next_queue() {
  if (woken_.front() != nullptr) return &woken_;
  if (added_.front() != nullptr) return &added_;
  return yielded_.front() != nullptr ? &yielded_ : nullptr;
}

Fiber& Scheduler::next_fiber() {
  Queue* queue = next_queue();
  if (queue == nullptr) return caller_;
  Task& task = *queue->front();
  if (task.fiber == nullptr) return idle_fiber();
  queue->pop();
  return *std::exchange(task.fiber, nullptr);
}

Fiber& Scheduler::idle_fiber() {
  if (!idle_.empty()) {
    Fiber& fiber = *idle_.back();
    idle_.pop_back();
    return fiber;
  }
  Fiber& fiber = fibers_.emplace_back();
  boost::context::stack_context stack;
  stack.size = stack_stride_;
  stack.sp = stacks_.data() + fibers_.size() * stack_stride_;
  fiber.context = {std::allocator_arg, boost::context::preallocated(stack.sp, stack.size, stack),
                   BorrowedStack(), [this](boost::context::fiber&& from) -> boost::context::fiber {
                     left_->context = std::move(from);
                     work();
                   }};
  return fiber;
}

void Scheduler::switch_to(Fiber& fiber) {
  if (&fiber == running_) return;
  left_ = std::exchange(running_, &fiber);
  boost::context::fiber from = std::move(fiber.context).resume();
  left_->context.swap(from);
}

}  // namespace kw::emulator

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "emulator/execute/mapping.h"
#include "emulator/state/task.h"

namespace kw::emulator {

/// Runs tasks as fibers on the calling thread, in a fixed order. A task gets a stack of its own
/// only if the one before it has not ended, so a kernel that never waits never switches.
class Scheduler {
 public:
  /// Makes room for `tasks` fibers, keeping memory from earlier use.
  void reserve(std::size_t tasks, std::size_t stack_bytes);

  /// Calls `body` with each index below `count`. Returns when no task can run, or one pauses or
  /// abandons.
  void run(std::size_t count, std::function<void(std::size_t index)> body);
  /// Goes on after a pause.
  void resume() { switch_to(next_context(), caller_); }

  /// Stops the running task until it is woken.
  void suspend(Task& task);
  void wake(Task& task) { woken_.push(task); }
  /// Lets every other task have a turn.
  void yield(Task& task);
  /// Yields, and returns from `run` or `resume`.
  void pause(Task& task);
  /// Drops all tasks without unwinding their stacks.
  [[noreturn]] void abandon();

 private:
  class Queue {
   public:
    bool empty() const { return head_ == nullptr; }
    void push(Task& task) {
      task.next = nullptr;
      (empty() ? head_ : tail_->next) = &task;
      tail_ = &task;
    }
    Task& pop() {
      Task& task = *head_;
      head_ = task.next;
      return task;
    }

   private:
    Task* head_ = nullptr;
    Task* tail_ = nullptr;
  };

  [[noreturn]] void run_fiber(void* previous);
  void* next_context();
  void* new_fiber();
  void switch_to(void* context, void*& saved);

  Mapping stacks_;
  std::size_t stack_stride_ = 0;
  std::size_t stacks_used_ = 0;
  std::vector<std::byte*> free_stacks_;
  std::byte* newest_stack_ = nullptr;

  std::function<void(std::size_t)> body_;
  std::size_t count_ = 0;
  std::size_t started_ = 0;
  Queue woken_;
  Queue yielded_;
  void* caller_ = nullptr;
  /// Where the context that is being left wants to be kept.
  void** leaving_ = nullptr;
};

}  // namespace kw::emulator

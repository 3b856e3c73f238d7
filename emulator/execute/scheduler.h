#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <deque>
#include <functional>
#include <vector>

#include "emulator/execute/mapping.h"
#include "emulator/state/task.h"

namespace kw::emulator {

/// A stack and its saved registers. Boost unwinds a fiber that it destroys, and translated code
/// cannot be unwound, so this never destroys its own.
struct Fiber {
  Fiber() : context() {}
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() {}  // NOLINT(modernize-use-equals-default): the default is deleted

  union {
    boost::context::fiber context;
  };
};

/// Runs tasks on the calling thread, in a fixed order. One fiber runs task after task. Only a task
/// that suspends keeps it, and another fiber then takes over, so most kernels never switch.
class Scheduler {
 public:
  /// Drops all tasks, and makes room for `suspended` at once. A task that is not suspended runs as
  /// a call to `body`.
  void prepare(std::size_t suspended, std::size_t stack_bytes, std::function<void(Task&)> body);

  /// Woken tasks go before added ones, so that a warp stays in the cache for as long as it can run.
  void add(Task& task) { added_.push_back(task); }
  void wake(Task& task) { woken_.push_back(task); }
  void wake_first(Task& task) { woken_.push_front(task); }
  /// Returns when no task can run, or one pauses or abandons.
  void run() { switch_to(next_fiber()); }

  /// Stops the running fiber until the task is woken.
  void suspend(Task& task);
  /// Lets every other task have a turn.
  void yield(Task& task);
  /// Yields, and returns from `run`.
  void pause(Task& task);
  /// Returns from `run` without unwinding any stack. Only `prepare` may follow.
  [[noreturn]] void abandon();

 private:
  /// Holds a task at most once.
  class Queue {
   public:
    Task* front() const { return head_; }
    void push_back(Task& task);
    void push_front(Task& task);
    void pop();

   private:
    Task* head_ = nullptr;
    Task* tail_ = nullptr;
  };

  [[noreturn]] void work();
  /// Null if no task can run.
  Queue* next_queue();
  Fiber& next_fiber();
  Fiber& idle_fiber();
  void switch_to(Fiber& fiber);

  Mapping stacks_;
  std::size_t stack_stride_ = 0;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
  Fiber caller_;
  Fiber* running_ = &caller_;
  /// The one that ran before it.
  Fiber* left_ = nullptr;

  std::function<void(Task&)> body_;
  Queue woken_;
  Queue added_;
  Queue yielded_;
};

}  // namespace kw::emulator

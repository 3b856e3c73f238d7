#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "harness/worker/channel.h"

namespace kw {

/// Such as "exited with status 1", from what `waitpid` gives.
std::string describe_end(int status);

/// `kernwright-worker`, which lies beside this library.
std::string default_worker_path();

/// How many may compile or fuzz at once.
int default_worker_count();

/// A child that answers requests one at a time. It is exec'd, since neither CUDA nor LLVM survives
/// a fork. What it prints goes to stderr.
class WorkerProcess {
 public:
  struct Answer {
    Transfer transfer = Transfer::done;
    /// The reply; or, where the channel closed, how the worker ended.
    std::string text;
    /// The last thing that the worker said it was doing, if any.
    std::string step;
  };

  /// Throws UnavailableError if the program cannot be started.
  explicit WorkerProcess(const std::string& path);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  /// False once it has ended, as it does on Ctrl-C while idle, and in a fork of its parent.
  bool can_be_asked() const;
  /// A timeout of 0 means none. After any answer but `done` the worker is gone.
  Answer ask(std::string_view request, double timeout_seconds);

 private:
  /// Returns the wait status.
  int stop(std::chrono::milliseconds grace);

  std::unique_ptr<Channel> channel_;
  pid_t parent_;
  pid_t pid_ = 0;
};

}  // namespace kw

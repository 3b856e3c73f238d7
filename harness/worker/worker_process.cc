#include "harness/worker/worker_process.h"

#include <fmt/core.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>
#include <vector>

#include "harness/worker/interruption.h"
#include "support/check.h"
#include "support/folders.h"

namespace kw {
namespace {

using namespace std::chrono_literals;

/// Returns an errno value, or 0.
int spawn(const std::string& path, int socket, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, kWorkerSocket);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  char* const arguments[] = {const_cast<char*>(path.c_str()), nullptr};
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.push_back(*variable);
  // OpenMP's idle threads otherwise spin on the cores that the emulator needs between two loops.
  // It comes last, so that the user's own setting wins.
  variables.insert(variables.end(), {const_cast<char*>("OMP_WAIT_POLICY=passive"), nullptr});
  const int error = posix_spawn(&pid, path.c_str(), &actions, nullptr, arguments, variables.data());
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

Channel::Deadline deadline_after(double seconds) {
  constexpr double kAsGoodAsNever = 1e9;
  if (seconds <= 0 || seconds >= kAsGoodAsNever) return Channel::Deadline::max();
  return Channel::Clock::now() +
         std::chrono::ceil<Channel::Clock::duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

std::string describe_end(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const int signal = WTERMSIG(status);
  return fmt::format("was killed by signal {} ({}){}", signal, strsignal(signal),
                     signal == SIGKILL ? ", perhaps for lack of memory" : "");
}

std::string default_worker_path() { return own_library_folder() + "/kernwright-worker"; }

int default_worker_count() {
  // The cores that are left launch kernels, whose gaps count in a time. Each worker may hold a
  // context on the GPU.
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return std::clamp(cores - 2, 1, 16);
}

WorkerProcess::WorkerProcess(const std::string& path) : parent_(getpid()) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
    throw UnavailableError(fmt::format("cannot connect to a worker: {}", std::strerror(errno)));
  }
  channel_ = std::make_unique<Channel>(sockets[0]);
  const Channel workers_end(sockets[1]);
  if (const int error = spawn(path, sockets[1], pid_)) {
    throw UnavailableError(
        fmt::format("cannot start the worker '{}': {}", path, std::strerror(error)));
  }
}

// An idle worker is given time to exit by itself, so that a profiler or sanitizer can report.
WorkerProcess::~WorkerProcess() { stop(10s); }

bool WorkerProcess::can_be_asked() const {
  return parent_ == getpid() && channel_ != nullptr && !channel_->has_news();
}

WorkerProcess::Answer WorkerProcess::ask(std::string_view request, double timeout_seconds) {
  check(channel_ != nullptr, "the worker is running");
  const Channel::Deadline deadline = deadline_after(timeout_seconds);
  Answer answer;
  answer.transfer = channel_->send(request, deadline);
  while (answer.transfer == Transfer::done) {
    answer.transfer = channel_->receive(answer.text, deadline);
    if (answer.transfer != Transfer::done || !answer.text.starts_with(kStepMark)) break;
    answer.step = answer.text.substr(1);
  }
  if (answer.transfer == Transfer::closed) {
    answer.text = describe_end(stop(10s));
    // Ctrl-C in a terminal ends the worker too, which is no crash.
    Interruption::check();
  }
  if (answer.transfer == Transfer::timed_out) stop(0s);
  return answer;
}

int WorkerProcess::stop(std::chrono::milliseconds grace) {
  if (!channel_) return 0;
  // A fork has a copy of the socket, and leaves the worker to its parent.
  const bool is_ours = parent_ == getpid();
  if (is_ours) channel_->hang_up();
  channel_.reset();
  if (!is_ours) return 0;
  int status = 0;
  for (const auto end = Channel::Clock::now() + grace; Channel::Clock::now() < end;) {
    if (waitpid(pid_, &status, WNOHANG) != 0) return status;
    std::this_thread::sleep_for(1ms);
  }
  kill(pid_, SIGKILL);
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

}  // namespace kw

#include "harness/worker/serve.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>

#include "harness/worker/channel.h"

namespace kw {
namespace {

std::atomic<bool> busy = false;
Channel* parent = nullptr;

/// PR_SET_PDEATHSIG would not do: it fires when the thread that started us ends, not its process.
void exit_if_orphaned(int socket) {
  pollfd hang_up{socket, POLLRDHUP, 0};
  while (poll(&hang_up, 1, -1) <= 0) continue;
  while (!busy) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  _exit(1);
}

}  // namespace

int serve(const std::function<StageResult(const Message&)>& answer) {
  struct stat socket{};
  if (fstat(kWorkerSocket, &socket) != 0 || !S_ISSOCK(socket.st_mode)) {
    std::fputs("This is Kernwright's worker, which kernwright starts by itself.\n", stderr);
    return 2;
  }
  // A compiler that we start must not hold the socket open, or our crash would go unseen.
  fcntl(kWorkerSocket, F_SETFD, FD_CLOEXEC);
  std::thread(exit_if_orphaned, fcntl(kWorkerSocket, F_DUPFD_CLOEXEC, 0)).detach();

  Channel channel(kWorkerSocket);
  parent = &channel;
  for (std::string request; channel.receive(request) == Transfer::done;) {
    busy = true;
    const std::string reply = encode(answer(decode(request).get<Message>()));
    std::fflush(stdout);
    busy = false;
    if (channel.send(reply) != Transfer::done) break;
  }
  parent = nullptr;
  return 0;
}

void tell_step(const std::string& step) {
  if (parent != nullptr) parent->send(kStepMark + step);
}

}  // namespace kw

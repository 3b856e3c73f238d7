#include "harness/worker/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "harness/worker/interruption.h"

namespace kw {
namespace {

/// A longer message is a sign that a kernel has written over the worker's memory.
constexpr std::uint64_t kLongestMessage = std::uint64_t{1} << 30;

bool worth_retrying(ssize_t count) { return count < 0 && (errno == EINTR || errno == EAGAIN); }

}  // namespace

Channel::~Channel() { close(socket_); }

Transfer Channel::send(std::string_view message, Deadline deadline) {
  const std::uint64_t length = message.size();
  const Transfer header =
      write_all({reinterpret_cast<const char*>(&length), sizeof length}, deadline);
  return header == Transfer::done ? write_all(message, deadline) : header;
}

Transfer Channel::receive(std::string& message, Deadline deadline) {
  std::uint64_t length = 0;
  const Transfer header = read_all(&length, sizeof length, deadline);
  if (header != Transfer::done) return header;
  if (length > kLongestMessage) return Transfer::closed;
  message.resize(length);
  return read_all(message.data(), length, deadline);
}

bool Channel::has_news() const {
  pollfd watched{socket_, POLLIN, 0};
  return poll(&watched, 1, 0) > 0;
}

void Channel::hang_up() const { shutdown(socket_, SHUT_RDWR); }

bool Channel::wait_for(short events, Deadline deadline) {
  constexpr std::int64_t kLongestPollMs = 100;
  for (auto now = Clock::now(); now < deadline; now = Clock::now()) {
    const std::int64_t left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now).count();
    pollfd watched{socket_, events, 0};
    if (poll(&watched, 1, static_cast<int>(std::min(left, kLongestPollMs))) > 0) return true;
    Interruption::check();
  }
  return false;
}

Transfer Channel::write_all(std::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    if (!wait_for(POLLOUT, deadline)) return Transfer::timed_out;
    const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (worth_retrying(count)) continue;
    if (count <= 0) return Transfer::closed;
    bytes.remove_prefix(count);
  }
  return Transfer::done;
}

Transfer Channel::read_all(void* to, std::size_t bytes, Deadline deadline) {
  for (std::size_t done = 0; done < bytes;) {
    if (!wait_for(POLLIN, deadline)) return Transfer::timed_out;
    const ssize_t count = recv(socket_, static_cast<char*>(to) + done, bytes - done, MSG_DONTWAIT);
    if (worth_retrying(count)) continue;
    if (count <= 0) return Transfer::closed;
    done += count;
  }
  return Transfer::done;
}

}  // namespace kw

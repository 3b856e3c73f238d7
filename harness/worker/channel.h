#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace kw {

/// Where a worker finds its end of the socket.
inline constexpr int kWorkerSocket = 3;
/// Starts a message that says what the worker is doing, and is not yet its answer.
inline constexpr char kStepMark = '#';

enum class Transfer : std::uint8_t { done, closed, timed_out };

/// Owns one end of a stream socket, and carries whole messages over it.
class Channel {
 public:
  using Clock = std::chrono::steady_clock;
  using Deadline = Clock::time_point;

  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  Transfer send(std::string_view message, Deadline deadline = Deadline::max());
  Transfer receive(std::string& message, Deadline deadline = Deadline::max());
  /// Whether `receive` would not have to wait: there is a message, or the other end has closed.
  bool has_news() const;
  /// Closes the connection, also for any fork that has inherited it.
  void hang_up() const;

 private:
  bool wait_for(short events, Deadline deadline);
  Transfer write_all(std::string_view bytes, Deadline deadline);
  Transfer read_all(void* to, std::size_t bytes, Deadline deadline);

  int socket_;
};

}  // namespace kw

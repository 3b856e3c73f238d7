#include "emulator/execute/system_calls.h"

#include <fmt/core.h>

#include <bit>
#include <cstdio>
#include <cstring>
#include <memory>

#include "emulator/execute/cluster.h"

namespace kw::emulator {
namespace {

// A fault does not unwind the stack, so all that is checked is read before anything is allocated.

template <class T>
T read_checked(Thread& thread, std::uint64_t address) {
  thread.cluster->memory().check_access(thread, address, sizeof(T),
                                        AccessMode{AccessKind::read, Space::generic});
  T value;
  std::memcpy(static_cast<void*>(&value), std::bit_cast<const void*>(address), sizeof value);
  return value;
}

std::string_view checked_text(Thread& thread, std::uint64_t address, std::size_t most = SIZE_MAX) {
  if (address == 0) return "(null)";
  std::size_t length = 0;
  while (length < most && read_checked<char>(thread, address + length) != '\0') ++length;
  return {std::bit_cast<const char*>(address), length};
}

/// One pass over a format. With no `out`, it only checks.
class Formatter {
 public:
  Formatter(Thread& thread, std::string_view format, std::uint64_t arguments, std::string* out)
      : thread_(thread), rest_(format), next_(arguments), out_(out) {}

  std::uint32_t run() {
    while (!rest_.empty()) {
      append(take(rest_.find('%')));
      if (!rest_.empty()) convert();
    }
    return used_;
  }

 private:
  /// So that a wild width takes no more memory than this.
  static constexpr int kWidest = 1 << 16;

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_all_of(const char* letters) {
    return take(rest_.find_first_not_of(letters));
  }
  void append(std::string_view text) {
    if (out_ != nullptr) *out_ += text;
  }

  template <class T>
  T argument() {
    const std::uint64_t address = (next_ + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    next_ = address + sizeof(T);
    ++used_;
    return read_checked<T>(thread_, address);
  }

  int number() {
    if (!take_all_of("*").empty()) return std::clamp(argument<int>(), -kWidest, kWidest);
    int value = 0;
    for (const char digit : take_all_of("0123456789"))
      value = std::min(10 * value + digit - '0', kWidest);
    return value;
  }

  template <class T>
  void put(std::string_view length, char conversion, T value) {
    if (out_ == nullptr) return;
    const std::string format = fmt::format("%{}*.*{}{}", flags_, length, conversion);
    std::string text(std::snprintf(nullptr, 0, format.c_str(), width_, precision_, value), ' ');
    std::snprintf(text.data(), text.size() + 1, format.c_str(), width_, precision_, value);
    *out_ += text;
  }

  void convert() {
    const char* start = take(1).data();
    flags_ = take_all_of("-+ #0");
    width_ = number();
    precision_ = take_all_of(".").empty() ? -1 : number();
    const std::string_view length = take_all_of("hlzjt");
    const std::string_view letter = take(1);
    const auto is_one_of = [&](const char* letters) { return letter.find_first_of(letters) == 0; };
    if (is_one_of("diouxXc") && (length.empty() || length[0] == 'h')) {
      put(length.substr(0, 2) == "hh" ? "hh" : length.substr(0, 1), letter[0], argument<int>());
    } else if (is_one_of("diouxX")) {
      put("ll", letter[0], argument<long long>());
    } else if (is_one_of("eEfFgGaA")) {
      put("", letter[0], argument<double>());
    } else if (letter == "p") {
      put("", 'p', argument<const void*>());
    } else if (letter == "s") {
      const std::string_view text = checked_text(thread_, argument<std::uint64_t>(), precision_);
      precision_ = static_cast<int>(std::min<std::size_t>(text.size(), precision_));
      put("", 's', std::string(text).c_str());
    } else {
      append(letter == "%" ? letter : std::string_view(start, std::to_address(rest_.begin())));
    }
  }

  Thread& thread_;
  std::string_view rest_;
  std::uint64_t next_;
  std::string* out_;
  std::uint32_t used_ = 0;
  std::string_view flags_;
  int width_ = 0;
  /// Negative for none.
  int precision_ = -1;
};

}  // namespace

std::uint32_t print(Thread* thread, std::uint64_t format, std::uint64_t arguments) {
  if (format == 0) return -1;
  const std::string_view pattern = checked_text(*thread, format);
  const std::uint32_t used = Formatter(*thread, pattern, arguments, nullptr).run();
  if (const auto& output = thread->cluster->grid().print) {
    std::string text;
    Formatter(*thread, pattern, arguments, &text).run();
    output(text);
  }
  return used;
}

void assertion_failed(Thread* thread, std::uint64_t condition) {
  const std::string_view text = checked_text(*thread, condition);
  thread->cluster->fault(*thread, kAssertion,
                         [=] { return fmt::format("the assertion '{}' failed", text); });
}

}  // namespace kw::emulator

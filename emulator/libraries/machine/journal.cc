#include "emulator/libraries/machine/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "emulator/hosting/loan.h"
#include "emulator/hosting/run_folder.h"
#include "emulator/libraries/machine/refusal.h"
#include "runtime/device/unsupported_error.h"
#include "support/digest.h"

namespace kw::libraries {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Drops the words that start with a digit, unless they are source lines.
std::string without_numbers(std::string_view message) {
  constexpr std::string_view kBeforeNumbers = " [#-(\n";
  std::string text;
  for (std::size_t at = 0; at < message.size();) {
    const bool starts = at == 0 || kBeforeNumbers.find(message[at - 1]) != std::string_view::npos;
    if (is_digit(message[at]) && starts && !text.ends_with("line ")) {
      at = message.find_first_not_of("0123456789abcdefx", at);
    } else {
      text += message[at++];
    }
  }
  std::erase(text, '-');
  return text;
}

/// A template library's kernels have names of many lines. Their arguments are left out.
std::string with_short_names(std::string message) {
  constexpr std::string_view kStart = "kernel '";
  constexpr std::size_t kLongest = 120;
  for (std::size_t at = 0; (at = message.find(kStart, at)) != std::string::npos;) {
    at += kStart.size();
    const std::size_t length = std::min(message.find('\'', at), message.size()) - at;
    const std::size_t cut = message.find('<', at);
    if (length > kLongest && cut < at + length)
      message.replace(cut + 1, at + length - cut - 1, "...>");
  }
  return message;
}

int open_in_folder(std::string_view file, int flags) {
  return open((run_folder() + std::string(file)).c_str(), flags | O_CLOEXEC);
}

}  // namespace

Call& current_call() {
  static thread_local Call call;
  return call;
}

const std::string& run_folder() {
  static const char* const variable = std::getenv(hosting::kFolderVariable);
  static const auto* const folder = new std::string(variable == nullptr ? "" : variable);
  return *folder;
}

void Journal::add(std::string_view severity, std::string_view kind, const std::string& in_full) {
  const std::string message = with_short_names(in_full);
  if (hosting::Loan* loan = hosting::current_loan()) {
    if (severity == "end") throw UnsupportedError(message);
    if (!loan->fault && (severity == "failure" || kind == hosting::kRefused))
      loan->fault = std::make_exception_ptr(emulator::KernelFault({std::string(kind), message}));
    return;
  }
  const std::string key = short_digest({severity, kind, without_numbers(message)});
  const bool is_new = keys_.insert(key).second;
  nlohmann::json event = {
      {"severity", severity}, {"kind", kind}, {"key", key}, {"test", hosting::current_test()}};
  if (is_new) {
    event["message"] = message;
    for (const std::string& path : files_) {
      if (message.find(std::filesystem::path(path).filename().string() + ':') != std::string::npos)
        event["files"].push_back(std::filesystem::absolute(path).string());
    }
  }
  const std::string line =
      event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  const int file =
      run_folder().empty() ? -1 : open_in_folder(hosting::kJournalFile, O_WRONLY | O_APPEND);
  const bool written = write(file, line.data(), line.size()) == static_cast<ssize_t>(line.size());
  close(file);
  if (written) return;
  if (is_new && (kind != hosting::kLeak || !run_folder().empty()))
    fmt::print(stderr, "kernwright: {}: {}: {}\n", severity, kind, message);
  // Otherwise `sanitize` would pass the program.
  if (!run_folder().empty() && severity == "failure") _exit(1);
}

void Journal::end(std::string_view kind, const std::string& message) {
  add("end", kind, message);
  std::fflush(nullptr);
  _exit(kind == "internal_error" ? 4 : 3);
}

void Journal::count_launch() {
  if (tally_ == nullptr && !run_folder().empty()) {
    const int file = open_in_folder(hosting::kTallyFile, O_RDWR);
    void* count = mmap(nullptr, sizeof *tally_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    if (count != MAP_FAILED) tally_ = static_cast<hosting::Tally*>(count);
  }
  if (tally_ == nullptr) return;
  ++std::atomic_ref(tally_->launches);
  if (current_call().api == Api::hip) tally_->calls_hip = 1;
}

std::string Journal::this_call() {
  return current_call().name + describe(hosting::CallStack::here());
}

}  // namespace kw::libraries

#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "emulator/hosting/call_stack.h"
#include "emulator/hosting/finding_kinds.h"
#include "emulator/hosting/run_folder.h"

namespace kw::libraries {

/// The folder of the run, or empty if `sanitize` did not start this process.
const std::string& run_folder();

/// Tells `sanitize` of each finding at once, so that a crash loses none. Two findings are the same
/// if they differ only in numbers that are not source lines. With no `sanitize`, they go to stderr.
class Journal {
 public:
  void fail(std::string_view kind, const std::string& message) { add("failure", kind, message); }
  void warn(std::string_view kind, const std::string& message) { add("warning", kind, message); }
  /// Ends the process, since whatever it did next would mean nothing.
  [[noreturn]] void end(std::string_view kind, const std::string& message);
  void count_launch();

  std::string describe(const hosting::CallStack& stack) { return stack.describe(files_); }
  /// Such as "cudaFree at test.cu:12".
  std::string this_call();
  /// A source file that findings may name.
  void add_file(const std::string& path) { files_.insert(path); }

 private:
  void add(std::string_view severity, std::string_view kind, const std::string& in_full);

  std::set<std::string> keys_;
  std::set<std::string> files_;
  hosting::Tally* tally_ = nullptr;
};

}  // namespace kw::libraries

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/check/checker.h"
#include "emulator/execute/grid.h"

// When `verify` and `sanitize` run the same work again, and what they conclude from it.
namespace kw::emulator {

/// Enough for one block to pass over all of memory many times.
inline std::uint64_t default_iteration_limit(std::uint64_t allocated_bytes) {
  return (std::uint64_t{1} << 28) + 16 * allocated_bytes;
}

/// Where a run takes in values that the hardware does not define. `memory` includes shared memory.
enum class Undefined : std::uint8_t { racing_reads, memory, shared_memory, lanes, locals };

/// The bytes that are tried there. With the one of a first run, they make floats and integers that
/// are large, very negative, zero, and NaN or odd.
std::array<std::uint8_t, 3> other_garbage(Undefined source);

/// How a run differs from the first.
struct Rerun {
  /// The pages at which its checker keeps every access. If it is null, the run needs no checker.
  const PageSet* focus = nullptr;
  std::optional<Undefined> replaces = {};
  std::uint8_t garbage = 0;

  /// Sets all but the garbage in global memory, in a mode that has its checker.
  void apply(RunMode& mode) const;
};

struct RunEnd {
  /// Digests of its fault, or else of its results, and of all that it has written.
  std::size_t results = 0;
  std::size_t writes = 0;
  std::uint64_t trace = 0;
  /// The pages that need a focused run.
  PageSet noted = {};
};

/// Settles what one checked run has left open.
///
/// Pages that its checker could not keep get focused runs. And correct kernels often load, shuffle
/// or compute more than they use, so a value that is undefined or was raced for is tried with other
/// garbage in its place. It is a failure only if that changes how the run ends.
class Reruns {
 public:
  enum class FirstRun : std::uint8_t { passed, failed, cannot_be_repeated };

  /// The checkers of all the runs must have that evidence.
  explicit Reruns(Evidence& evidence) : evidence_(evidence) {}
  Reruns(const Reruns&) = delete;
  Reruns& operator=(const Reruns&) = delete;
  virtual ~Reruns() = default;

  /// Whether `settle` has anything to do.
  static bool are_needed(Evidence& evidence, const PageSet& noted);
  /// Leaves only failures and warnings in the log.
  void settle(const RunEnd& first, FirstRun state);

 protected:
  /// Whether other garbage there changes how the run ends.
  bool matters(Undefined source);

 private:
  /// On one host thread, from the memory that the first run found, and in its order.
  virtual RunEnd run_again(const Rerun& rerun) = 0;
  /// Whether garbage that has changed the results is harmless all the same.
  virtual bool excuses(Undefined /*source*/) { return false; }

  void focus();
  void settle_values(std::vector<Finding> findings, Undefined source, bool may_repeat);

  Evidence& evidence_;
  RunEnd first_;
};

/// Moves those of one kind out, and keeps the order of both.
std::vector<Finding> take_kind(std::vector<Finding>& findings, std::string_view kind);

/// The warning for Evidence::incomplete. `subject` names the kernel.
Finding partly_checked(std::string_view subject);

}  // namespace kw::emulator

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ir/program.h"
#include "kernwright/result.h"
#include "runtime/device/source_coverage.h"

namespace kw {

/// One of a program's buffers, somewhere within an allocation of the device.
struct CheckedBuffer {
  std::string name;
  void* address = nullptr;
  std::size_t bytes = 0;
  std::size_t element_bytes = 1;
  /// A kernel may not write an input, and must write all of an output unless it starts defined.
  BufferRole role = BufferRole::scratch;
  /// Whether it holds values when a run starts.
  bool starts_defined = false;
  /// To name an element by its indices. Without it, elements are counted from the start.
  std::vector<std::int64_t> shape;
};

struct CheckReport {
  std::vector<Finding> failures;
  /// What works on the hardware but is not promised to, and what could not be checked.
  std::vector<Finding> warnings;
  /// False if a fault ended the run, so that its outputs mean nothing.
  bool finished = true;
  /// Whether it used atomics or flags, so that another order could give another result.
  bool order_matters = false;
  /// Those of one run, and its waits, as a measure of its cost.
  std::uint64_t accesses = 0;
};

/// The order in which blocks and threads run. In any but the first, they also take turns at
/// atomics and flags.
struct RunOrder {
  enum class Kind : std::uint8_t { forward, reversed, random };
  Kind kind = Kind::forward;
  std::uint64_t seed = 0;
  /// Random orders with successive numbers switch in different ways.
  std::uint32_t number = 0;
};

/// Watches the runs of one program on one set of buffers, access by access.
class RunChecker {
 public:
  /// Makes a whole run on the calling thread: it puts back what buffers that start defined must
  /// hold, sets every byte of the others to `poison`, and launches.
  using Run = std::function<void(std::uint8_t poison)>;

  virtual ~RunChecker() = default;

  /// Calls `run` once or more; the last call has `poison`. A kernel's fault is a failure in the
  /// report, not an exception.
  virtual CheckReport check(const Run& run, std::uint8_t poison, RunOrder order) = 0;
  virtual SourceCoverage coverage() const = 0;
};

}  // namespace kw

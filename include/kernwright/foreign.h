#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "kernwright/kernel.h"
#include "kernwright/types.h"

// An `implement` block in C++. Set fields by name: more may be added.
namespace kw {

/// A number with a type of the language, as in `{DType::f16, 0.5}`.
struct TypedNumber {
  DType dtype = DType::f32;
  std::variant<std::int64_t, std::uint64_t, double> value;
};

/// A pointer into a buffer: the language's `x + n`.
struct BufferOffset {
  std::string buffer;
  std::int64_t elements = 0;
};

struct ForeignStruct;

/// The name of an input, an output or a scratch buffer; a scalar, which has its C++ type; a pointer
/// into a buffer; or a structure.
using ForeignArgument =
    std::variant<std::string, bool, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float,
                 double, TypedNumber, BufferOffset, ForeignStruct>;

/// A structure or a vector by value, as in `ForeignStruct{{"x", 1000}}`.
struct ForeignStruct {
  std::vector<ForeignArgument> members;
};

struct ForeignLaunch {
  /// A symbol, or a C++ name such as "ns::sum<float, 4>".
  std::string kernel;
  std::vector<ForeignArgument> arguments;
  /// One, two or three extents each.
  std::vector<std::int64_t> grid;
  std::vector<std::int64_t> block;
  std::vector<std::int64_t> cluster = {1};
  /// Dynamic shared memory.
  std::int64_t shared_bytes = 0;
  /// It may start before the launch before it ends: programmatic dependent launch.
  bool overlap = false;
  /// All its blocks are resident at once, so the grid may synchronise.
  bool cooperative = false;
  /// `kernel` is a host function, as in a `call`. It takes no shape, and may take "stream".
  bool call = false;
};

/// An output that is part of another buffer, from `offset` elements on.
struct ForeignResult {
  std::string output;
  std::string buffer;
  std::int64_t offset = 0;
};

/// What the error bounds may assume. Zero or empty is the default of `assume`.
struct Assumptions {
  std::int64_t depth = 0;
  std::int64_t rescales = 0;
  std::optional<DType> accumulate = {};
  MathMode math = MathMode::strict;
  /// `ties=any` and `casts=exact`.
  bool any_ties = false;
  bool exact_casts = false;
  double rtol = 0;
  double atol = 0;
  OperandPrecision operands = OperandPrecision::exact;
  int accumulate_bits = 0;
};

struct ForeignCode {
  /// A `.cu`, `.hip`, `.ptx`, `.fatbin` or `.cubin` file.
  std::string path;
  /// Stands for the file, which then need not exist.
  std::optional<std::string> contents = {};
  /// Macros, and their text.
  std::vector<std::pair<std::string, std::string>> defines = {};
  std::vector<std::string> include_folders = {};
  Assumptions assume = {};
  std::vector<std::pair<std::string, TensorType>> scratch = {};
  /// Outputs and scratch buffers that are set before every run. A number takes the buffer's type.
  std::vector<std::pair<std::string, std::variant<std::int64_t, std::uint64_t, double>>> fills = {};
  std::vector<ForeignLaunch> launches = {};
  std::vector<ForeignResult> results = {};
  /// Further CUDA files, each compiled by itself.
  std::vector<std::string> more_paths = {};
  /// As on nvcc's command line, such as "--use_fast_math -std=c++17".
  std::string options = {};
  /// A compile_commands.json that gives each file's options.
  std::optional<std::string> build = {};
};

/// A kernel that `verify` and `Executable` run as `code`, with `specification` to say what is
/// right. A mistake throws InputError; a launch is checked against the code when that is compiled.
Kernel implement(const Kernel& specification, const ForeignCode& code);

/// Whether it came from `implement`, or from text with an `implement` block.
bool is_foreign(const Kernel& kernel);

/// The kernel without its foreign code, so that generated code runs.
Kernel specification_of(const Kernel& kernel);

}  // namespace kw

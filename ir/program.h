#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ir/diagnostic.h"
#include "ir/extent.h"
#include "ir/scalar.h"
#include "ir/target.h"

namespace kw {

enum class BufferRole : std::uint8_t {
  input,
  output,
  /// Belongs to one call and starts with any contents.
  scratch,
  /// Scratch that is zero before a call and that the kernels leave zero, as a ticket counter is.
  zeroed,
  /// An input that the kernels write over.
  in_place,
  /// An input passed by value. Its pointer is to host memory, which a launch reads at once.
  scalar,
};

/// A pointer `offset` elements into `Program::buffers[index]`, or its value if that is a scalar.
struct BufferArgument {
  std::uint32_t index = 0;
  std::int64_t offset = 0;
};

struct Buffer {
  std::string name;
  BufferRole role = BufferRole::input;
  DType dtype = DType::f32;
  /// The whole storage, with a strided input's offset and gaps. May be zero.
  std::int64_t elements = 0;
  /// What the kernels assume of its address, in bytes.
  int alignment = 16;
  /// Written to every element before each call.
  std::optional<Scalar> fill = {};
  /// For an output that the kernels leave within another buffer. Each call ends by copying it.
  std::optional<BufferArgument> copied_from = {};
  /// The harness aligns it to this many bytes and no better. 0 stands for `alignment`.
  int placement = 0;
  /// What `elements` is the hint of, if it depends on sizes.
  std::optional<Extent> formula = {};

  Extent extent() const { return formula.value_or(elements); }
  void resize(const Extent& count) {
    elements = count.hint();
    formula = count.is_fixed() ? std::nullopt : std::optional(count);
  }
  int placed_alignment() const { return placement != 0 ? placement : alignment; }
  std::int64_t bytes() const { return elements * size_of(dtype); }
  /// Scratch of bytes may hold values of any type.
  bool is_raw_bytes() const { return role == BufferRole::scratch && size_of(dtype) == 1; }
  /// Whether it is one of a call's arguments.
  bool is_argument() const { return role != BufferRole::scratch && role != BufferRole::zeroed; }
};

struct StructArgument;
using Argument = std::variant<BufferArgument, Scalar, StructArgument>;

/// A structure or a vector, passed by value.
struct StructArgument {
  std::vector<Argument> members;
  /// Beyond its members', as a vector's is. Only the compiled kernel tells, so binding sets it.
  std::size_t alignment = 1;
  /// Its members are the words of a TensorMap, which the device encodes before each launch.
  bool is_tensor_map = false;
};

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  bool operator==(const Dim3&) const = default;
};

enum class Dependence : std::uint8_t {
  /// Starts after the launch before it has ended.
  serial,
  /// May start earlier, and waits in its own code (CUDA's programmatic dependent launch).
  overlapped,
};

struct Launch {
  /// The symbol of a kernel in the source. In foreign source, also a C++ name: "ns::sum<float, 4>".
  std::string kernel;
  std::vector<Argument> arguments;
  /// In blocks, also where there are clusters.
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  std::uint32_t dynamic_shared_bytes = 0;
  Dependence dependence = Dependence::serial;
  /// Of its `launch` statement, if it has one.
  SourceLocation location = {};
  /// All its blocks are resident at once, so the grid may synchronise.
  bool cooperative = false;
  /// What `grid.x` is the hint of, if it depends on sizes.
  std::optional<Extent> blocks = {};
  /// More arguments, which follow from the sizes.
  std::vector<std::pair<DType, Extent>> extents = {};
  /// `kernel` is a host function, which makes launches of its own. A program has only such calls,
  /// or none.
  bool is_call = false;
  /// Where a call has the stream among its arguments.
  std::optional<std::uint32_t> stream_at = {};
};

/// As `assume operands=` spells them.
inline constexpr const char* kOperandPrecisions[] = {"exact", "tf32", "f16", "bf16"};

/// What the error bounds may assume of the arithmetic.
struct Numerics {
  MathMode math = MathMode::strict;
  /// The most roundings that any term passes through on its way into a reduction's result.
  std::int64_t depth = 0;
  /// The most times that a term of a sum of exponentials is rescaled to a new maximum.
  std::int64_t rescales = 0;
  /// The source is not ours. It may fuse a product into a sum and keep a running mean for a
  /// variance, its `rescales` of 0 means unknown, and its runs may differ within the bounds.
  bool foreign = false;
  /// The type that float sums and means accumulate in. By default, the one that they compute in.
  std::optional<DType> accumulator = {};
  /// `argmax` and `argmin` may give any position of an equal extreme.
  bool any_ties = false;
  /// Every stated cast rounds; none is left in a wider type.
  bool exact_casts = false;
  /// Room beyond the bound, for each float output: atol + rtol * |reference|. An integer output
  /// gets only atol.
  double rtol = 0;
  double atol = 0;
  /// Parts of a sum are scaled before they are added, or a mean is a running one. `verify` finds
  /// this out from the kernel's results.
  bool rounded_parts = false;
  OperandPrecision operands = OperandPrecision::exact;
  /// The significant bits that a `matmul` keeps of its sums, if fewer than its accumulator has.
  int accumulator_bits = 0;
};

struct Macro {
  /// Text, or a dtype, which stands for the dialect's name for it.
  using Value = std::variant<std::string, DType>;

  std::string name;
  Value value;
};

/// Where somebody else's code comes from, and what it is compiled with. Paths are absolute.
struct ForeignSource {
  std::string path;
  /// Stands for the file, which then need not exist.
  std::optional<std::string> contents = {};
  std::vector<Macro> macros = {};
  std::vector<std::string> include_folders = {};
  /// Of the path in its `implement` block.
  SourceLocation location = {};
  /// The files after the first.
  std::vector<std::string> more_paths = {};
  /// Words for the compiler.
  std::vector<std::string> options = {};
  /// A compile_commands.json that gives the options.
  std::optional<std::string> build = {};

  bool is_compiled() const {
    return path.ends_with(".ptx") || path.ends_with(".cubin") || path.ends_with(".fatbin");
  }
};

/// Takes a pointer for each buffer.
using HostCallable = std::function<void(std::span<void* const> buffers, void* stream)>;

/// Device source and how to run it: all that the runtime and the harness see of a kernel.
struct Program {
  std::string name;
  Target target;
  /// Empty when there is nothing to launch.
  std::string source;
  /// The graph's inputs in order, then those of its outputs that are not in place, then the rest.
  std::vector<Buffer> buffers;
  std::vector<Launch> launches;
  Numerics numerics;
  /// Set if `source` is the contents of somebody else's file, which may also be PTX or a cubin.
  std::optional<ForeignSource> foreign = {};
  /// Its guard: the values of the graph's sizes that it serves. `bind_sizes` takes them out.
  std::vector<Size> sizes = {};

  /// Makes its calls in place of any source. Such a program cannot leave its process.
  HostCallable callable = {};

  bool calls_host() const { return !launches.empty() && launches[0].is_call; }

  /// The type of a number that is passed by value; nothing for a pointer or a structure.
  std::optional<DType> value_type(const Argument& argument) const {
    if (const auto* scalar = std::get_if<Scalar>(&argument)) return scalar->dtype;
    if (std::holds_alternative<StructArgument>(argument)) return std::nullopt;
    const Buffer& buffer = buffers[std::get<BufferArgument>(argument).index];
    return buffer.role == BufferRole::scalar ? std::optional(buffer.dtype) : std::nullopt;
  }
};

}  // namespace kw

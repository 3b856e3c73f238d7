#include "harness/artifacts/export/standalone.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <span>
#include <vector>

#include "harness/oracle/inputs/families.h"
#include "harness/oracle/reference/accepted_ranges.h"
#include "harness/oracle/reference/bit_order.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "ir/signature.h"
#include "ir/syntax/printer.h"
#include "kernwright/error.h"
#include "support/embedded_file.h"

namespace kw {

std::span<const EmbeddedFile> standalone_sources();

namespace {

// These keep the file small enough to attach to a report, whatever the size of the tensors.
constexpr std::int64_t kMostRandomValues = 1021;
constexpr std::int64_t kMostRandomChecks = 4096;
/// Given inputs are written out whole, and all of their results are checked.
constexpr std::int64_t kMostGivenElements = std::int64_t{1} << 20;

/// As in standalone.cuh.
std::uint64_t pick(std::uint64_t i, std::uint64_t count, std::uint64_t choices) {
  if (choices == count) return i;
  const std::uint64_t mixed = (i + 1) * 0x9e37'79b9'7f4a'7c15;
  return ((mixed ^ mixed >> 31) * 0xbf58'476d'1ce4'e5b9 >> 16) % choices;
}

std::uint64_t stored_bits(const HostTensor& tensor, std::int64_t position) {
  std::uint64_t bits = 0;
  const int width = size_of(tensor.dtype());
  std::memcpy(&bits, &tensor.bytes()[position * width], width);
  return bits;
}

/// Fills the tensor from its first few values, as the file will, and returns those.
std::vector<std::uint64_t> keep_few_values(HostTensor& tensor, std::int64_t most) {
  const std::int64_t count = tensor.storage_elements();
  std::vector<std::uint64_t> values(std::min(count, most));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = stored_bits(tensor, i);
  const int width = size_of(tensor.dtype());
  std::byte* const bytes = tensor.bytes().data();
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(bytes + i * width, &values[pick(i, count, values.size())], width);
  }
  return values;
}

/// All of them, or else both ends and a scatter between.
std::set<std::int64_t> elements_to_check(std::int64_t count, std::int64_t most) {
  constexpr std::int64_t kAtEachEnd = 256;
  std::set<std::int64_t> elements;
  for (std::int64_t i = 0; i < (count <= most ? count : kAtEachEnd); ++i) {
    elements.insert({i, count - 1 - i});
  }
  for (std::int64_t i = 0; std::ssize(elements) < std::min(count, most); ++i) {
    elements.insert(pick(i, 0, count));
  }
  return elements;
}

std::string table(std::string_view type, std::string_view name,
                  const std::vector<std::string>& items) {
  constexpr std::size_t kLineWidth = 100;
  std::string text = fmt::format("static const check::{} {}[] = {{", type, name);
  std::size_t column = kLineWidth;
  for (const std::string& item : items) {
    if (column + item.size() + 2 > kLineWidth) {
      text += "\n ";
      column = 1;
    }
    text += ' ' + item + ',';
    column += item.size() + 2;
  }
  return text + "\n};\n";
}

std::string commented(const std::string& text) {
  std::string lines;
  for (const char c : text) {
    if (lines.empty() || lines.back() == '\n') lines += "//   ";
    lines += c;
  }
  return lines;
}

std::string build_command(const Program& program) {
  const bool strict = program.numerics.math == MathMode::strict;
  if (program.target.dialect == Dialect::cuda) {
    return fmt::format("nvcc -std=c++17 -arch={0} --fmad={1} {2}.cu -o {2} && ./{2}",
                       program.target.arch, !strict, program.name);
  }
  return fmt::format(
      "hipcc -std=c++17 --offload-arch={0} -ffp-contract={1} {2}.hip -o {2} && ./{2}",
      program.target.arch, strict ? "off" : "fast", program.name);
}

class Writer {
 public:
  Writer(const Graph& graph, const Program& program) : graph_(graph), program_(program) {}

  void add_buffers(std::span<HostTensor> inputs, std::int64_t most_values) {
    for (std::size_t i = 0; i < program_.buffers.size(); ++i) {
      const Buffer& buffer = program_.buffers[i];
      const std::string value = i < inputs.size() && buffer.elements > 0
                                    ? input_value(i, keep_few_values(inputs[i], most_values))
                                    : fmt::format("check::allocate({}, {})", buffer.bytes(),
                                                  buffer.role == BufferRole::zeroed ? "0" : "0xff");
      main_ +=
          fmt::format("  [[maybe_unused]] auto buffer{} = {};  // {}\n", i, value, buffer.name);
    }
  }

  void add_launches() {
    for (const Launch& launch : program_.launches) {
      std::string arguments;
      for (const Argument& argument : launch.arguments) {
        arguments += fmt::format("{}&buffer{}", arguments.empty() ? "" : ", ",
                                 std::get<BufferArgument>(argument).index);
      }
      main_ +=
          fmt::format("  check::launch({}, {{{}, {}, {}, {}, {}}}, {{{}}});\n", launch.kernel,
                      launch.grid.x, launch.block.x, launch.cluster.x, launch.dynamic_shared_bytes,
                      launch.dependence == Dependence::overlapped, arguments);
    }
    main_ += "  check::require(KW_GPU(DeviceSynchronize)(), \"running\", check::failed);\n";
  }

  void add_checks(std::span<const HostTensor> inputs, std::int64_t most_checks) {
    const std::vector<AcceptedRanges> ranges =
        accepted_ranges(graph_, inputs, program_.numerics, program_.target.dialect);
    const std::vector<std::size_t> buffers = output_buffers(graph_);
    main_ += "  bool right = true;\n";
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const auto& [low, high] = ranges[i];
      std::vector<std::string> items;
      for (const std::int64_t element : elements_to_check(low.size(), most_checks)) {
        items.push_back(fmt::format("{{{}, {:#x}, {:#x}}}", element, stored_bits(low, element),
                                    stored_bits(high, element)));
      }
      if (items.empty()) continue;
      tables_ += table("Range", fmt::format("ranges{}", i), items);
      const BitOrder order = bit_order(low.dtype());
      main_ += fmt::format(
          "  right &= check::is_right(\"{}\", buffer{}, {}, {{{}, {:#x}, {:#x}, {:#x}}}, ranges{}, "
          "{});\n",
          graph_.outputs[i].name, buffers[i], low.size(), size_of(low.dtype()), order.flip,
          order.flip_negative, order.largest, i, items.size());
    }
  }

  std::string text() const {
    return fmt::format(
        "// A kernel with a check of its own. It exits with 0 if it is right, 1 if it is wrong, 3 "
        "if "
        "not run.\n// {}\n//\n{}\n{}{}\n{}\n{}\nint main() {{\n{}  return check::verdict(right, "
        "{});\n}}\n",
        build_command(program_), commented(to_string(graph_)),
        program_.target.dialect == Dialect::hip
            ? "#include <hip/hip_runtime.h>\n#define KW_FOR_HIP\n\n"
            : "",
        program_.source, standalone_sources().front().text, tables_, main_,
        program_.numerics.math == MathMode::strict);
  }

 private:
  std::string input_value(std::size_t index, const std::vector<std::uint64_t>& values) {
    const Buffer& buffer = program_.buffers[index];
    if (buffer.role == BufferRole::scalar) {
      return fmt::format("check::Bits{{{:#x} /* {} */}}", values[0],
                         to_string(Scalar{buffer.dtype, values[0]}));
    }
    std::vector<std::string> items;
    items.reserve(values.size());
    for (const std::uint64_t bits : values) items.push_back(fmt::format("{:#x}", bits));
    tables_ += table("Bits", fmt::format("values{}", index), items);
    return fmt::format("check::input({}, {}, values{}, {})", buffer.elements, size_of(buffer.dtype),
                       index, values.size());
  }

  const Graph& graph_;
  const Program& program_;
  std::string tables_;
  std::string main_;
};

}  // namespace

std::string standalone_source(const Graph& graph, const Program& program,
                              const StandaloneOptions& options) {
  if (program.foreign) {
    throw InputError("a standalone file holds generated code, and --generated asks for that");
  }
  const bool is_given = !options.inputs.empty();
  for (const Buffer& buffer : argument_buffers(graph)) {
    if (!is_given || buffer.elements <= kMostGivenElements) continue;
    throw InputError(fmt::format(
        "'{}' has {} elements, but with --inputs a standalone file holds at most {} of a tensor",
        buffer.name, buffer.elements, kMostGivenElements));
  }
  std::vector<HostTensor> inputs =
      is_given ? read_inputs(graph, options.inputs) : allocate_inputs(graph);
  if (!is_given) random_family(graph).fill(inputs, 0, options.seed);
  Writer writer(graph, program);
  writer.add_buffers(inputs, is_given ? kMostGivenElements : kMostRandomValues);
  writer.add_launches();
  writer.add_checks(inputs, is_given ? kMostGivenElements : kMostRandomChecks);
  return writer.text();
}

}  // namespace kw

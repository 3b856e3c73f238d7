// Writes ForeignCode as an `implement` block and parses that, so the two obey one set of rules.

#include <fmt/core.h>

#include <type_traits>

#include "ir/rules.h"
#include "ir/syntax/implement_parser.h"
#include "kernwright/foreign.h"
#include "ops/registry.h"

namespace kw {
namespace {

std::string checked_name(const std::string& name) {
  check_name(name);
  return name;
}

template <class T>
constexpr DType dtype_for() {
  if (std::is_same_v<T, bool>) return DType::boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::f32 : DType::f64;
  if (std::is_signed_v<T>) return sizeof(T) == 4 ? DType::i32 : DType::i64;
  return sizeof(T) == 4 ? DType::u32 : DType::u64;
}

template <class T>
std::string number_text(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return to_string(Scalar::from_double(DType::f64, value));
  } else {
    return fmt::format("{}", value);
  }
}

std::string number_text(const decltype(TypedNumber::value)& value) {
  return std::visit([](auto number) { return number_text(number); }, value);
}

std::string arguments_text(const std::vector<ForeignArgument>& arguments);

template <class T>
std::string argument_text(const T& argument) {
  if constexpr (std::is_same_v<T, std::string>) {
    return checked_name(argument);
  } else if constexpr (std::is_same_v<T, BufferOffset>) {
    return fmt::format("{} + {}", checked_name(argument.buffer), argument.elements);
  } else if constexpr (std::is_same_v<T, ForeignStruct>) {
    return '{' + arguments_text(argument.members) + '}';
  } else if constexpr (std::is_same_v<T, TypedNumber>) {
    return fmt::format("{}({})", to_string(argument.dtype), number_text(argument.value));
  } else {
    return fmt::format("{}({})", to_string(dtype_for<T>()), number_text(argument));
  }
}

std::string arguments_text(const std::vector<ForeignArgument>& arguments) {
  std::string text;
  for (const ForeignArgument& argument : arguments) {
    if (!text.empty()) text += ", ";
    text += std::visit([](const auto& value) { return argument_text(value); }, argument);
  }
  return text;
}

std::string launch_text(const ForeignLaunch& launch) {
  if (launch.call)
    return fmt::format("call {}({})\n", quote(launch.kernel), arguments_text(launch.arguments));
  return fmt::format(
      "launch {}({}) grid={} block={} cluster={} shared={} overlap={} cooperative={}\n",
      quote(launch.kernel), arguments_text(launch.arguments), format_list(launch.grid),
      format_list(launch.block), format_list(launch.cluster), launch.shared_bytes, launch.overlap,
      launch.cooperative);
}

std::string block_text(const ForeignCode& code) {
  std::string text = "from " + quote(code.path);
  for (const std::string& path : code.more_paths) text += ", " + quote(path);
  text += " {\n";
  if (!code.options.empty()) text += "options " + quote(code.options) + '\n';
  if (code.build) text += "build " + quote(*code.build) + '\n';
  for (const auto& [name, value] : code.defines) {
    text += fmt::format("define {} = {}\n", checked_name(name), quote(value));
  }
  for (const std::string& folder : code.include_folders) text += "include " + quote(folder) + '\n';
  const Assumptions& assume = code.assume;
  text += assumptions_text({.math = assume.math,
                            .depth = assume.depth,
                            .rescales = assume.rescales,
                            .accumulator = assume.accumulate,
                            .any_ties = assume.any_ties,
                            .exact_casts = assume.exact_casts,
                            .rtol = assume.rtol,
                            .atol = assume.atol,
                            .operands = assume.operands,
                            .accumulator_bits = assume.accumulate_bits});
  for (const auto& [name, type] : code.scratch) {
    text += fmt::format("buffer {}: {}\n", checked_name(name), to_string(type));
  }
  for (const auto& [name, value] : code.fills) {
    text += fmt::format("fill {} = {}\n", checked_name(name), number_text(value));
  }
  for (const auto& [output, buffer, offset] : code.results) {
    text += fmt::format("result {} from {} offset={}\n", checked_name(output), checked_name(buffer),
                        offset);
  }
  for (const ForeignLaunch& launch : code.launches) text += launch_text(launch);
  return text + "}\n";
}

Kernel with_implementation(const Kernel& kernel,
                           std::shared_ptr<const Implementation> implementation) {
  auto graph = std::make_shared<Graph>(kernel.graph());
  graph->implementation = std::move(implementation);
  return Kernel(std::move(graph));
}

}  // namespace

Kernel implement(const Kernel& specification, const ForeignCode& code) {
  if (!specification.graph().sizes.empty()) {
    throw InputError(
        fmt::format("'{}' has sizes, on which a ForeignCode's launches cannot depend; "
                    "give its 'implement' block as text, to parse_kernels",
                    specification.name()));
  }
  syntax::Lexer lexer(
      std::make_shared<const SourceFile>(SourceFile{"<implement>", block_text(code)}));
  auto implementation = std::make_shared<Implementation>(
      *syntax::parse_implementation(lexer, specification.graph(), {}, builtin_ops()));
  implementation->source.contents = code.contents;
  return with_implementation(specification, std::move(implementation));
}

bool is_foreign(const Kernel& kernel) { return kernel.graph().implementation != nullptr; }

Kernel specification_of(const Kernel& kernel) { return with_implementation(kernel, nullptr); }

}  // namespace kw

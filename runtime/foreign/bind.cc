#include "runtime/foreign/bind.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "ir/argument_layout.h"
#include "ir/attribute.h"
#include "ir/dtype.h"
#include "ir/implementation.h"
#include "runtime/device/launch_checks.h"
#include "runtime/foreign/cpp_types.h"
#include "runtime/foreign/struct_arguments.h"

namespace kw::foreign {
namespace {

llvm::StringRef unqualified(llvm::StringRef type) {
  while (type.consume_back(" const") || type.consume_back(" volatile") ||
         type.consume_back(" restrict")) {
  }
  return type;
}

/// Whether code that declares `declared` can mean a value of `given`. An unsigned integer may hold
/// the bits of anything, and so may any integer for a float that C++ has no type for.
bool can_hold(DType declared, DType given) {
  if (declared == given) return true;
  if (size_of(declared) != size_of(given) || is_float(declared)) return false;
  return !is_float(given) || is_unsigned_integer(declared) || size_of(given) < 4;
}

bool can_point_to(llvm::StringRef pointee, const Buffer& buffer) {
  if (buffer.is_raw_bytes()) return true;
  if (const auto lane = dtype_of_pair(pointee)) return *lane == buffer.dtype;
  const std::optional<DType> declared = dtype_named(pointee);
  if (!declared || (size_of(*declared) == 1 && is_integer(*declared))) return true;
  const bool packs = is_unsigned_integer(*declared) && size_of(buffer.dtype) < 4 &&
                     size_of(buffer.dtype) < size_of(*declared);
  return packs || can_hold(*declared, buffer.dtype);
}

bool fits(const Argument& argument, const Parameter& parameter, const Program& program) {
  llvm::StringRef type = unqualified(parameter.type);
  const bool pointer = type.consume_back("*");
  const std::optional<DType> declared = pointer ? std::nullopt : dtype_named(type);
  if (std::holds_alternative<StructArgument>(argument)) return !pointer && !declared;
  const auto* scalar = std::get_if<Scalar>(&argument);
  const std::optional<DType> value = program.value_type(argument);
  const std::size_t bytes = value ? size_of(*value) : sizeof(void*);
  if (parameter.bytes != 0 && parameter.bytes != bytes) return false;
  if (value) {
    return pointer ? scalar != nullptr && *scalar == Scalar{DType::u64, 0}
                   : !declared || can_hold(*declared, *value);
  }
  const Buffer& buffer = program.buffers[std::get<BufferArgument>(argument).index];
  return pointer ? can_point_to(unqualified(type), buffer) : !declared;
}

std::string describe(const Parameter& parameter) {
  return parameter.type.empty() ? fmt::format("{} bytes", parameter.bytes) : parameter.type;
}

std::string describe(const Argument& argument, const Program& program) {
  const std::string text = argument_text(argument, program.buffers);
  if (std::holds_alternative<Scalar>(argument)) return "the scalar " + text;
  if (std::holds_alternative<StructArgument>(argument)) return "the structure " + text;
  const Buffer& buffer = program.buffers[std::get<BufferArgument>(argument).index];
  return fmt::format("'{}', a {} of {}", buffer.name,
                     buffer.role == BufferRole::scalar ? "scalar" : "buffer",
                     to_string(buffer.dtype));
}

std::string describe_member(const Parameter& member) {
  if (member.type == "void*") return "a pointer";
  if (member.type == "float" || member.type == "double") return "a " + member.type;
  return fmt::format("{} {} byte(s)",
                     member.bytes > 2 && !member.type.empty() ? "an integer of" : "a number of",
                     member.bytes);
}

/// Empty if there is none. A structure may be given with other members than it declares, as when
/// they spell out its padding, and is then held only to its size.
std::string structure_problem(const Argument& argument, const Parameter& parameter,
                              const Program& program) {
  const ArgumentLayout layout = lay_out(argument, program);
  const std::vector<Parameter> members = declared_fields(layout, parameter);
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Argument& given = *layout.fields[i].value;
    if (fits(given, members[i], program)) continue;
    return fmt::format("its scalar {} is {}, but was given {}", i + 1, describe_member(members[i]),
                       describe(given, program));
  }
  std::size_t declared_bytes = 0;
  std::size_t given_bytes = 0;
  for (const Parameter& member : parameter.members) declared_bytes += member.bytes;
  for (const ArgumentField& field : layout.fields) given_bytes += field.bytes;
  // Bit-fields add up to more than the whole.
  if (given_bytes < declared_bytes && declared_bytes <= parameter.bytes) {
    return fmt::format("its members have {} bytes, but those given have {}", declared_bytes,
                       given_bytes);
  }
  if (fit_structure(std::get<StructArgument>(argument), parameter, program)) return "";
  if (layout.bytes != parameter.bytes) {
    return fmt::format("it has {} bytes, but was given {}", parameter.bytes, layout.bytes);
  }
  return "its members are aligned otherwise; put each inner structure and vector in braces";
}

/// Empty if there is none.
std::string signature_problem(const Launch& launch, std::span<const Parameter> parameters,
                              const Program& program) {
  std::string list;
  for (const Parameter& parameter : parameters)
    list += (list.empty() ? "" : ", ") + describe(parameter);
  const std::string kernel = fmt::format("{}({})", launch.kernel, list);
  if (parameters.size() != launch.arguments.size()) {
    const bool may_be_hidden =
        program.foreign->is_compiled() && parameters.size() > launch.arguments.size();
    return fmt::format(
        "{} takes {} argument(s), but was given {}{}", kernel, parameters.size(),
        launch.arguments.size(),
        may_be_hidden ? "; for a scratch pointer that Triton adds, pass u64(0)" : "");
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    if (!fits(argument, parameters[i], program)) {
      return fmt::format("parameter {} of {} is {}, but was given {}", i + 1, kernel,
                         describe(parameters[i]), describe(argument, program));
    }
    if (!std::holds_alternative<StructArgument>(argument)) continue;
    const std::string problem = structure_problem(argument, parameters[i], program);
    if (problem.empty()) continue;
    return fmt::format("{} does not fit parameter {} of {}: {}", describe(argument, program), i + 1,
                       kernel, problem);
  }
  return "";
}

std::vector<Candidate> candidates_for(const Launch& launch, const Program& program,
                                      std::span<const std::string> symbols) {
  const std::vector<std::string> kernels = launched_kernels(program);
  return find_candidates(std::ranges::find(kernels, launch.kernel) - kernels.begin(), launch.kernel,
                         symbols);
}

/// A probe knows all about them, a symbol only types, and compiled code no types.
std::optional<std::vector<Parameter>> known_parameters(const Candidate& candidate,
                                                       const Entry& entry) {
  if (!candidate.parameters) return entry.parameters;
  std::vector<Parameter> parameters = *candidate.parameters;
  if (!entry.parameters) return parameters;
  for (std::size_t i = 0; i < std::min(parameters.size(), entry.parameters->size()); ++i) {
    const Parameter& compiled = (*entry.parameters)[i];
    if (parameters[i].bytes == 0) parameters[i].bytes = compiled.bytes;
    if (parameters[i].alignment == 0) parameters[i].alignment = compiled.alignment;
  }
  return parameters;
}

/// With all that is known of its parameters.
Entry choose_entry(const Launch& launch, std::span<const Candidate> candidates,
                   std::span<const Entry> entries, const Program& program) {
  std::vector<Entry> fitting;
  std::string problems;
  for (const Candidate& candidate : candidates) {
    Entry entry = *std::ranges::find(entries, candidate.symbol, &Entry::symbol);
    entry.parameters = known_parameters(candidate, entry);
    const std::string problem =
        entry.parameters ? signature_problem(launch, *entry.parameters, program) : "";
    if (problem.empty()) fitting.push_back(std::move(entry));
    problems += (problems.empty() || problem.empty() ? "" : "; ") + problem;
  }
  if (fitting.empty()) throw InputError(problems);
  if (fitting.size() > 1) {
    throw InputError(
        fmt::format("'{}' fits more than one kernel; name one by its symbol, such as {} or {}",
                    launch.kernel, fitting[0].symbol, fitting[1].symbol));
  }
  return std::move(fitting[0]);
}

void align_structures(Launch& launch, std::span<const Parameter> parameters,
                      const Program& program) {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (auto* structure = std::get_if<StructArgument>(&launch.arguments[i])) {
      *structure = fit_structure(*structure, parameters[i], program).value();
    }
  }
}

std::string show(const Dim3& dim) { return format_list(IntList{dim.x, dim.y, dim.z}); }

void check_limits(const Launch& launch, const KernelLimits& limits, const Target& target) {
  check_launch_shape(launch.kernel, shape_of(launch), target);
  const auto refuse = [&](const std::string& reason) {
    throw InputError(
        fmt::format("cannot launch '{}' on {}: {}", launch.kernel, target.arch, reason));
  };
  if (limits.max_threads != 0 && launch.block.volume() > limits.max_threads) {
    refuse(fmt::format("block {} is beyond its launch bounds of {} threads", show(launch.block),
                       limits.max_threads));
  }
  if (limits.required_block.value_or(launch.block) != launch.block) {
    refuse(fmt::format("it was compiled for block {}, not {}", show(*limits.required_block),
                       show(launch.block)));
  }
  if (limits.required_cluster.value_or(launch.cluster) != launch.cluster) {
    refuse(fmt::format("it was compiled for cluster {}, not {}", show(*limits.required_cluster),
                       show(launch.cluster)));
  }
  if (limits.static_shared_bytes + launch.dynamic_shared_bytes >
      static_cast<std::uint64_t>(target.shared_bytes_per_block)) {
    refuse(fmt::format("{} bytes of static and {} of dynamic shared memory are beyond {}",
                       limits.static_shared_bytes, launch.dynamic_shared_bytes,
                       target.shared_bytes_per_block));
  }
  if (launch.dependence == Dependence::overlapped && target.dialect == Dialect::hip) {
    refuse("AMD GPUs have no overlapped launches");
  }
  // Static shared memory also limits how many blocks are resident.
  LaunchShape with_static = shape_of(launch);
  with_static.dynamic_shared_bytes += limits.static_shared_bytes;
  check_launch_shape(launch.kernel, with_static, target);
}

}  // namespace

std::vector<Launch> bind_launches(const Program& program, std::span<const Entry> entries) {
  const std::vector<std::string> symbols = symbols_of(entries);
  std::vector<Launch> launches = program.launches;
  for (Launch& launch : launches) {
    located_at(launch.location, [&] {
      const Entry entry =
          choose_entry(launch, candidates_for(launch, program, symbols), entries, program);
      if (launch.cluster == Dim3{}) launch.cluster = entry.limits.required_cluster.value_or(Dim3{});
      check_limits(launch, entry.limits, program.target);
      if (entry.parameters) align_structures(launch, *entry.parameters, program);
      launch.kernel = entry.symbol;
    });
  }
  return launches;
}

std::vector<std::string> symbols_to_keep(const Program& program,
                                         std::span<const std::string> symbols) {
  std::vector<std::string> kept;
  std::ranges::copy_if(symbols, std::back_inserter(kept), is_probe);
  for (const Launch& launch : program.launches) {
    for (Candidate& candidate :
         located_at(launch.location, [&] { return candidates_for(launch, program, symbols); })) {
      kept.push_back(std::move(candidate.symbol));
    }
  }
  return kept;
}

}  // namespace kw::foreign

#include "api/cpp/call_checker.h"

#include <fmt/core.h>

#include <utility>

#include "api/cpp/dlpack_tensor.h"
#include "ir/implementation.h"
#include "ir/literal.h"

namespace kw {
namespace {

using Described = LaunchArgument::Described;

syntax::Literal literal_of(const LaunchArgument::Value& number) {
  if (const auto* truth = std::get_if<bool>(&number)) return *truth;
  if (const auto* real = std::get_if<double>(&number)) return Real{*real};
  if (const auto* whole = std::get_if<std::int64_t>(&number)) return syntax::WideInt{*whole};
  return syntax::WideInt{std::get<std::uint64_t>(number)};
}

void* pointer_for(const LaunchArgument::Value& value, const TensorSpec& spec,
                  const DeviceInfo& device, std::vector<Scalar>& numbers) {
  const auto* pointer = std::get_if<const void*>(&value);
  const auto* tensor = std::get_if<Described>(&value);
  if (spec.by_value != (pointer == nullptr && tensor == nullptr)) {
    throw InputError(spec.by_value ? "it is passed by value, so give a number"
                                   : "it is a tensor, but was given a number");
  }
  if (pointer != nullptr) return const_cast<void*>(*pointer);
  if (tensor != nullptr) return dlpack_storage(*tensor, spec, device);
  return &numbers.emplace_back(syntax::adopt_dtype(literal_of(value), spec.type.dtype)).bits;
}

}  // namespace

CallChecker::CallChecker(const Kernel& kernel, const DeviceInfo& device)
    : kernel_(kernel.name()), device_(device), specs_(kernel.inputs()), is_written_(specs_.size()) {
  for (TensorSpec& output : kernel.outputs()) {
    if (output.into) {
      is_written_[*output.into] = true;
    } else {
      specs_.push_back(std::move(output));
      is_written_.push_back(true);
    }
  }
  // Foreign code may also leave a result within an input.
  if (const auto& foreign = kernel.graph().implementation) {
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (foreign->buffers[i].role == BufferRole::in_place) is_written_[i] = true;
    }
  }
}

PackedCall CallChecker::pack(std::span<const LaunchArgument> arguments) const {
  if (arguments.size() != specs_.size()) {
    std::string names;
    for (const TensorSpec& spec : specs_) names += (names.empty() ? "" : ", ") + spec.name;
    throw InputError(fmt::format("{}({}) takes {} argument(s), but was given {}", kernel_, names,
                                 specs_.size(), arguments.size()));
  }
  PackedCall call;
  call.pointers.reserve(specs_.size());
  call.numbers.reserve(specs_.size());
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    try {
      call.pointers.push_back(pointer_for(arguments[i].value(), specs_[i], device_, call.numbers));
      const auto* tensor = std::get_if<Described>(&arguments[i].value());
      if (is_written_[i] && tensor != nullptr && is_read_only(*tensor)) {
        throw InputError("it is written, but is marked read-only");
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("'{}' of '{}': {}", specs_[i].name, kernel_, error.what()));
    }
  }
  check_disjoint(arguments, call);
  return call;
}

void CallChecker::check_disjoint(std::span<const LaunchArgument> arguments,
                                 const PackedCall& call) const {
  const auto is_described = [&](std::size_t i) {
    return std::holds_alternative<Described>(arguments[i].value()) &&
           specs_[i].storage_elements > 0;
  };
  const auto address = [&](std::size_t i, std::int64_t element) {
    return reinterpret_cast<std::uintptr_t>(call.pointers[i]) +
           element * size_of(specs_[i].type.dtype);
  };
  for (std::size_t written = 0; written < specs_.size(); ++written) {
    if (!is_written_[written] || !is_described(written)) continue;
    for (std::size_t other = 0; other < specs_.size(); ++other) {
      if (other != written && is_described(other) &&
          address(written, 0) < address(other, specs_[other].storage_elements) &&
          address(other, specs_[other].offset) <
              address(written, specs_[written].storage_elements)) {
        throw InputError(fmt::format("'{}' writes '{}', which overlaps '{}'", kernel_,
                                     specs_[written].name, specs_[other].name));
      }
    }
  }
}

}  // namespace kw

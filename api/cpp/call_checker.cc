#include "api/cpp/call_checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "api/cpp/dlpack_tensor.h"
#include "ir/implementation.h"
#include "ir/literal.h"
#include "ir/rules.h"
#include "ir/sizes.h"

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
                  const DeviceInfo& device, llvm::SmallVectorImpl<Scalar>& numbers) {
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
    : kernel_(kernel.name()),
      graph_(kernel.graph()),
      solver_(graph_, /*by_strides=*/true),
      device_(device),
      specs_(kernel.inputs()),
      is_written_(specs_.size()) {
  for (TensorSpec& output : kernel.outputs()) {
    if (output.into) {
      is_written_[*output.into] = true;
    } else {
      specs_.push_back(std::move(output));
      is_written_.push_back(true);
    }
  }
  for (const Input& input : graph_.inputs) {
    sized_.push_back({graph_.nodes[input.node].extents(), layout_of(graph_, input),
                      storage_extent(graph_, input)});
  }
  for (const Output& output : graph_.outputs) {
    const Extents shape = graph_.nodes[output.node].extents();
    if (!output.into) sized_.push_back({shape, {row_major_strides(shape)}, product_of(shape)});
  }
  // Foreign code may also leave a result within an input.
  if (const auto& foreign = kernel.graph().implementation) {
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (foreign->buffers[i].role == BufferRole::in_place) is_written_[i] = true;
    }
  }
}

void CallChecker::fail_count(std::size_t given) const {
  std::string names;
  for (const TensorSpec& spec : specs_) names += (names.empty() ? "" : ", ") + spec.name;
  for (const Size& size : graph_.sizes) names += ", " + size.name;
  throw InputError(fmt::format("{}({}) takes {} argument(s), but was given {}", kernel_, names,
                               specs_.size() + graph_.sizes.size(), given));
}

std::span<void* const> CallChecker::take_sizes(std::span<void* const> pointers,
                                               llvm::SmallVectorImpl<std::int64_t>& sizes) const {
  if (graph_.sizes.empty()) return pointers;
  if (pointers.size() != specs_.size() + graph_.sizes.size()) fail_count(pointers.size());
  for (const void* pointer : pointers.subspan(specs_.size())) {
    if (pointer == nullptr) {
      throw InputError(fmt::format("'{}' was given a null pointer for the size '{}'", kernel_,
                                   graph_.sizes[sizes.size()].name));
    }
    sizes.push_back(*static_cast<const std::int64_t*>(pointer));
  }
  check_values(graph_, sizes);
  return pointers.first(specs_.size());
}

void CallChecker::find_sizes(std::span<const LaunchArgument> arguments,
                             std::span<std::int64_t> sizes) const {
  llvm::SmallVector<SeenTensor, 16> seen(specs_.size());
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const auto* tensor = std::get_if<Described>(&arguments[i].value());
    if (tensor == nullptr || tensor->shape == nullptr || tensor->major_version != 1 ||
        static_cast<std::size_t>(tensor->rank) > kMaxRank) {
      continue;
    }
    seen[i] = {std::span(tensor->shape, tensor->rank), tensor->strides};
  }
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const Size& size = graph_.sizes[index];
    std::optional<std::int64_t> value;
    if (arguments.size() == specs_.size()) {
      value = solver_.shapes_tensors(index) ? solver_.solve(index, seen) : size.value;
    } else if (const auto& given = arguments[specs_.size() + index].value();
               std::holds_alternative<std::int64_t>(given) ||
               std::holds_alternative<std::uint64_t>(given)) {
      value = syntax::to_int64(std::get<syntax::WideInt>(literal_of(given)));
    }
    if (!value) {
      throw InputError(
          fmt::format("no tensor of the right rank gives '{}' its size '{}'; pass an "
                      "integer for each size after the tensors",
                      kernel_, size.name));
    }
    check_size(size, *value);
    sizes[index] = *value;
  }
}

const std::vector<TensorSpec>& CallChecker::specs_at(std::span<const std::int64_t> sizes) const {
  if (sizes.empty()) return specs_;
  // Assigning to it allocates only on a thread's first calls.
  thread_local std::vector<TensorSpec> specs;
  specs = specs_;
  const auto at = [&](const Extent& extent) {
    return extent.is_fixed() ? extent.hint() : evaluate(extent, graph_.sizes, sizes);
  };
  for (std::size_t i = 0; i < specs.size(); ++i) {
    std::ranges::transform(sized_[i].shape, specs[i].type.shape.begin(), at);
    std::ranges::transform(sized_[i].layout.strides, specs[i].strides.begin(), at);
    specs[i].offset = at(sized_[i].layout.offset);
    specs[i].storage_elements = at(sized_[i].storage);
  }
  return specs;
}

void CallChecker::blame(std::size_t argument, std::span<const std::int64_t> sizes,
                        const InputError& cause) const {
  throw InputError(fmt::format(
      "'{}' of '{}'{}{}: {}", specs_[argument].name, kernel_, sizes.empty() ? "" : " with ",
      sizes.empty() ? "" : format_sizes(graph_.sizes, sizes), cause.what()));
}

void CallChecker::pack(std::span<const LaunchArgument> arguments, PackedCall& call) const {
  if (arguments.size() != specs_.size() &&
      arguments.size() != specs_.size() + graph_.sizes.size()) {
    fail_count(arguments.size());
  }
  call.sizes.resize(graph_.sizes.size());
  if (!call.sizes.empty()) find_sizes(arguments, call.sizes);
  const bool has_shapes = std::ranges::any_of(arguments, [](const LaunchArgument& argument) {
    return std::holds_alternative<Described>(argument.value());
  });
  const std::vector<TensorSpec>& specs = has_shapes ? specs_at(call.sizes) : specs_;
  call.numbers.reserve(specs.size());
  for (std::size_t i = 0; i < specs.size(); ++i) {
    blaming(i, call.sizes, [&] {
      call.pointers.push_back(pointer_for(arguments[i].value(), specs[i], device_, call.numbers));
      const auto* tensor = std::get_if<Described>(&arguments[i].value());
      if (is_written_[i] && tensor != nullptr && is_read_only(*tensor)) {
        throw InputError("it is written, but is marked read-only");
      }
    });
  }
  check_disjoint(arguments, specs, call);
}

void CallChecker::check_disjoint(std::span<const LaunchArgument> arguments,
                                 std::span<const TensorSpec> specs, const PackedCall& call) const {
  const auto is_described = [&](std::size_t i) {
    return std::holds_alternative<Described>(arguments[i].value()) && specs[i].storage_elements > 0;
  };
  const auto address = [&](std::size_t i, std::int64_t element) {
    return reinterpret_cast<std::uintptr_t>(call.pointers[i]) +
           element * size_of(specs[i].type.dtype);
  };
  for (std::size_t written = 0; written < specs.size(); ++written) {
    if (!is_written_[written] || !is_described(written)) continue;
    for (std::size_t other = 0; other < specs.size(); ++other) {
      if (other != written && is_described(other) &&
          address(written, 0) < address(other, specs[other].storage_elements) &&
          address(other, specs[other].offset) < address(written, specs[written].storage_elements)) {
        throw InputError(fmt::format("'{}' writes '{}', which overlaps '{}'", kernel_,
                                     specs[written].name, specs[other].name));
      }
    }
  }
}

}  // namespace kw

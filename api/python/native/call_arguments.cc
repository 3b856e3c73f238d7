#include "api/python/native/call_arguments.h"

#include <fmt/core.h>

#include <bit>

namespace kw::python {
namespace {

LaunchArgument read_number(nb::handle object, bool may_unwrap = true) {
  if (PyBool_Check(object.ptr())) return object.ptr() == Py_True;
  if (PyFloat_Check(object.ptr())) return PyFloat_AsDouble(object.ptr());
  if (PyLong_Check(object.ptr())) {
    if (std::int64_t whole = 0; nb::try_cast(object, whole)) return whole;
    if (std::uint64_t whole = 0; nb::try_cast(object, whole)) return whole;
    throw InputError("it does not fit in 64 bits");
  }
  // NumPy's scalars, and tensors of rank 0.
  if (may_unwrap && nb::getattr(object, "ndim", nb::none()).equal(nb::int_(0))) {
    return read_number(object.attr("item")(), false);
  }
  throw InputError(fmt::format("it must be a number, but is of type {}",
                               nb::str(object.type().attr("__name__")).c_str()));
}

[[noreturn]] void refuse_count(const Kernel& kernel, std::size_t given) {
  const std::vector<TensorSpec> inputs = kernel.inputs();
  std::string names;
  for (const TensorSpec& input : inputs) names += (names.empty() ? "" : ", ") + input.name;
  const std::size_t sizes = kernel.sizes().size();
  throw InputError(fmt::format(
      "{}({}) takes {} argument(s){}, but was given {}", kernel.name(), names, inputs.size(),
      sizes == 0 ? "" : fmt::format(", or {} with its sizes", inputs.size() + sizes), given));
}

}  // namespace

CallArguments::CallArguments(const CompiledKernel& kernel, const nb::tuple& inputs, nb::handle out)
    : operands(kernel.first().checker().specs().size()) {
  read_inputs(kernel, inputs);
  if (!out.is_none()) read_outputs(kernel, out);
}

void CallArguments::read_inputs(const CompiledKernel& kernel, const nb::tuple& inputs) {
  const CallChecker& checker = kernel.first().checker();
  const Graph& graph = kernel.kernel().graph();
  const std::size_t count = graph.inputs.size();
  const std::size_t given = inputs.size();
  if (given != count && given != count + graph.sizes.size()) refuse_count(kernel.kernel(), given);
  values.reserve(operands.size() + graph.sizes.size());
  values.assign(operands.size(), nullptr);
  for (std::size_t i = 0; i < count; ++i) {
    checker.blaming(i, {}, [&] {
      if (graph.inputs[i].by_value) {
        values[i] = read_number(inputs[i]);
      } else {
        operands[i].view.read(inputs[i]);
      }
    });
  }
  for (std::size_t i = count; i < given; ++i) {
    try {
      values.push_back(read_number(inputs[i]));
    } catch (const InputError& error) {
      throw InputError(fmt::format("the size '{}' of '{}': {}", graph.sizes[i - count].name,
                                   graph.name, error.what()));
    }
  }
}

void CallArguments::read_outputs(const CompiledKernel& kernel, nb::handle out) {
  const Graph& graph = kernel.kernel().graph();
  const std::size_t first = graph.inputs.size();
  const bool is_list = PyTuple_Check(out.ptr()) || PyList_Check(out.ptr());
  const std::size_t given = is_list ? nb::len(out) : 1;
  if (first + given != operands.size()) {
    throw InputError(fmt::format("'{}' has {} output(s) that are not in place, but `out` has {}",
                                 graph.name, operands.size() - first, given));
  }
  for (std::size_t i = 0; i < given; ++i) {
    const nb::object tensor = is_list ? out[i] : nb::borrow(out);
    if (tensor.is_none()) continue;
    kernel.first().checker().blaming(first + i, {}, [&] { operands[first + i].view.read(tensor); });
  }
}

/// Passes each word to `take`, until that returns false. A length comes before what it counts.
template <class Take>
bool CallArguments::visit_signature(Take take) const {
  constexpr std::uint64_t kMostAlignment = 256;
  const auto all = [&](auto... words) { return (take(static_cast<std::uint64_t>(words)) && ...); };
  for (const Operand& operand : operands) {
    if (!all(std::bit_cast<std::uintptr_t>(operand.view.framework))) return false;
    if (!operand.view) continue;
    const LaunchArgument::Described& tensor = operand.view.described;
    const auto address = std::bit_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset;
    if (!all(tensor.major_version, tensor.flags, tensor.device_type, tensor.device_id,
             tensor.type_code, tensor.bits, tensor.lanes, address % kMostAlignment, tensor.rank,
             tensor.data == nullptr, tensor.shape == nullptr, tensor.strides == nullptr)) {
      return false;
    }
    for (int axis = 0; axis < tensor.rank; ++axis) {
      if (!all(tensor.shape[axis], tensor.strides != nullptr ? tensor.strides[axis] : 0)) {
        return false;
      }
    }
  }
  for (std::size_t i = operands.size(); i < values.size(); ++i) {
    const auto* size = std::get_if<std::int64_t>(&values[i].value());
    if (!all(size != nullptr ? *size : -1)) return false;
  }
  return true;
}

Signature CallArguments::signature() const {
  constexpr std::size_t kUsualWords = 24;
  Signature words;
  words.reserve(kUsualWords * operands.size());
  visit_signature([&](std::uint64_t word) {
    words.push_back(word);
    return true;
  });
  return words;
}

bool CallArguments::has_signature(const Signature& signature) const {
  auto next = signature.begin();
  const auto matches = [&](std::uint64_t word) {
    if (next == signature.end()) return false;
    return *next++ == word;
  };
  return visit_signature(matches) && next == signature.end();
}

}  // namespace kw::python

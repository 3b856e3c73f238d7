#include "api/python/native/framework.h"

#include <fmt/core.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <unordered_map>
#include <utility>

#include "api/cpp/dlpack_tensor.h"
#include "ir/dtype.h"

namespace kw::python {
namespace {

nb::module_ adapters() { return nb::module_::import_("kernwright._frameworks"); }

LaunchArgument::Described described_by(const LaunchArgument& argument) {
  return std::get<LaunchArgument::Described>(argument.value());
}

/// The capsule keeps its name, so that it still deletes the tensor.
LaunchArgument::Described read_capsule(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0) {
    return described_by(static_cast<dlpack::VersionedTensor*>(
        PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned")));
  }
  void* const managed = PyCapsule_GetPointer(capsule.ptr(), "dltensor");
  if (managed == nullptr) nb::raise_python_error();
  return described_by(static_cast<DLManagedTensor*>(managed));
}

bool is_true(const nb::object& value) { return value.ptr() == Py_True; }

}  // namespace

bool TensorView::is_on_host() const {
  const int type = described.device_type;
  return type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost;
}

LaunchArgument TensorView::argument() const {
  return DLTensor{.data = described.data,
                  .device = {static_cast<DLDeviceType>(described.device_type), described.device_id},
                  .ndim = described.rank,
                  .dtype = {static_cast<std::uint8_t>(described.type_code),
                            static_cast<std::uint8_t>(described.bits),
                            static_cast<std::uint16_t>(described.lanes)},
                  .shape = const_cast<std::int64_t*>(described.shape),
                  .strides = const_cast<std::int64_t*>(described.strides),
                  .byte_offset = described.byte_offset};
}

Framework::Framework(nb::object adapter)
    : adapter_(std::move(adapter)),
      is_mutable_(is_true(adapter_.attr("is_mutable"))),
      has_streams_(is_true(adapter_.attr("has_streams"))),
      can_allocate_on_gpu_(is_true(adapter_.attr("can_allocate_on_gpu"))),
      is_negated_(adapter_.attr("is_negated")),
      is_grad_enabled_(adapter_.attr("is_grad_enabled")),
      forward_mode_(adapter_.attr("forward_mode")),
      mark_written_(adapter_.attr("mark_written")) {
  const nb::object table = adapter_.attr("exchange");
  if (PyCapsule_IsValid(table.ptr(), "dlpack_exchange_api") == 0) return;
  const auto* exchange =
      static_cast<dlpack::Exchange*>(PyCapsule_GetPointer(table.ptr(), "dlpack_exchange_api"));
  if (exchange->version.major == 1 && exchange->borrow != nullptr) exchange_ = exchange;
}

const Framework& Framework::of(nb::handle type) {
  static std::pair<PyObject*, const Framework*> last;
  if (type.ptr() != last.first) last = {type.ptr(), &look_up(type)};
  return *last.second;
}

const Framework& Framework::look_up(nb::handle type) {
  // By type and by adapter. The GIL guards it, and it is never destroyed, since Python ends first.
  static auto& known = *new std::unordered_map<PyObject*, const Framework*>;
  if (const auto found = known.find(type.ptr()); found != known.end()) return *found->second;
  const nb::object adapter = adapters().attr("framework_of")(type);
  if (adapter.is_none()) {
    throw InputError(fmt::format("it must be a tensor, but is of type {}",
                                 nb::str(type.attr("__name__")).c_str()));
  }
  if (!known.contains(adapter.ptr())) known.emplace(adapter.ptr(), new Framework(adapter));
  return *(known[type.inc_ref().ptr()] = known.at(adapter.ptr()));
}

const Framework& Framework::fallback() { return of(nb::module_::import_("numpy").attr("ndarray")); }

void Framework::describe(TensorView& view) const {
  if (exchange_ != nullptr) {
    DLTensor tensor;
    if (exchange_->borrow(view.object.ptr(), &tensor) != 0) nb::raise_python_error();
    view.described = described_by(tensor);
    return;
  }
  const nb::object exported = adapter_.attr("export")(view.object);
  view.capsule = exported[0];
  view.described = read_capsule(view.capsule);
  if (const nb::object name = exported[1]; !name.is_none()) {
    view.described.type_code = dlpack_type_code(*parse_dtype(nb::cast<std::string>(name)));
  }
}

void TensorView::read(nb::handle tensor) {
  framework = &Framework::of(tensor.type());
  object = nb::borrow(tensor);
  try {
    framework->describe(*this);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    const std::string cause = nb::str(error.value()).c_str();
    throw InputError("its memory cannot be read: " + cause.substr(0, cause.find('\n')));
  }
}

void* Framework::stream(const TensorView& tensor) const {
  if (exchange_ == nullptr) {
    return reinterpret_cast<void*>(
        nb::cast<std::uintptr_t>(adapter_.attr("stream")(tensor.object)));
  }
  void* stream = nullptr;
  if (exchange_->current_stream(static_cast<DLDeviceType>(tensor.described.device_type),
                                tensor.described.device_id, &stream) != 0) {
    nb::raise_python_error();
  }
  return stream;
}

bool Framework::is_special(nb::handle tensor) const {
  if (is_negated_.is_none()) return false;
  // Small integers are shared, and the level is -1 unless dual tensors may exist.
  if (PyDict_GetItem(forward_mode_.ptr(), level_.ptr()) != no_level_.ptr() &&
      is_true(adapter_.attr("has_tangent")(tensor))) {
    return true;
  }
  return is_true(is_negated_(tensor)) ||
         (is_true(nb::getattr(tensor, requires_grad_)) && is_true(is_grad_enabled_()));
}

nb::object Framework::call_specially(nb::handle function, nb::handle arguments,
                                     nb::handle out) const {
  return adapter_.attr("call_specially")(function, arguments, out);
}

nb::object Framework::allocator(nb::handle like, const TensorType& type) const {
  return adapter_.attr("allocator")(like, nb::tuple(nb::cast(type.shape)), to_string(type.dtype));
}

nb::object Framework::copy(nb::handle tensor) const { return adapter_.attr("copy")(tensor); }

void Framework::assign(nb::handle to, nb::handle from) const { adapter_.attr("assign")(to, from); }

void Framework::mark_written(nb::handle tensor) const {
  if (!mark_written_.is_none()) mark_written_(nb::make_tuple(tensor));
}

}  // namespace kw::python

#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <exception>

#include "api/python/native/call.h"
#include "api/python/native/released_gil.h"
#include "harness/device/open_device.h"

namespace kw::python {
namespace {

nb::handle out_keyword(PyObject* keywords) {
  nb::handle out = Py_None;
  if (keywords == nullptr) return out;
  for (const auto [name, value] : nb::borrow<nb::dict>(keywords)) {
    if (PyUnicode_CompareWithASCIIString(name.ptr(), "out") != 0) {
      throw InputError(fmt::format("inputs are passed by position, and '{}' is not `out`",
                                   nb::str(name).c_str()));
    }
    out = value;
  }
  return out;
}

/// The type's own slot, since a bound `__call__` would pack the arguments twice more.
PyObject* call_slot(PyObject* self, PyObject* arguments, PyObject* keywords) {
  try {
    return call(nb::cast<CompiledKernel&>(nb::handle(self)), self, nb::borrow<nb::tuple>(arguments),
                out_keyword(keywords))
        .release()
        .ptr();
  } catch (const std::exception&) {
    // Only what passes through a bound function is translated.
    const auto raise =
        nb::cpp_function([error = std::current_exception()] { std::rethrow_exception(error); });
    return PyObject_CallNoArgs(raise.ptr());
  }
}

std::string device_of(const CompiledKernel& kernel) {
  const DeviceInfo& device = kernel.first().device();
  return to_string(DeviceSpec{device.kind, device.ordinal});
}

}  // namespace

void bind_executable(nb::module_& module) {
  static const PyType_Slot kSlots[] = {{Py_tp_call, reinterpret_cast<void*>(&call_slot)},
                                       {0, nullptr}};
  const auto first = [](const CompiledKernel& kernel) -> const Executable& {
    return kernel.first().executable();
  };
  nb::class_<CompiledKernel>(module, "Executable", nb::type_slots(kSlots),
                             nb::is_weak_referenceable())
      .def(nb::init<Kernel, const std::string&, std::string, KernelOptions,
                    const std::optional<std::string>&>(),
           nb::arg("kernel"), nb::arg("device"), nb::arg("target"), nb::arg("options"),
           nb::arg("current_gpu").none())
      .def_prop_ro("kernel", &CompiledKernel::kernel, nb::rv_policy::copy)
      .def_rw("_bound", &CompiledKernel::bound)
      .def_prop_ro("device", &device_of)
      .def_prop_ro("target",
                   [=](const CompiledKernel& kernel) { return first(kernel).device().target(); })
      .def_prop_ro("source", [=](const CompiledKernel& kernel) { return first(kernel).source(); })
      .def(
          "variant_count",
          [=](const CompiledKernel& kernel) { return first(kernel).variant_count(); },
          nb::call_guard<ReleasedGil>())
      .def(
          "compile_all", [=](const CompiledKernel& kernel) { first(kernel).compile_all(); },
          nb::call_guard<ReleasedGil>())
      .def("__repr__", [](const CompiledKernel& kernel) {
        return fmt::format("<Executable {} on {}>", kernel.kernel().name(), device_of(kernel));
      });
}

}  // namespace kw::python

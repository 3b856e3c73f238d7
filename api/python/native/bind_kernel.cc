#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "api/python/native/released_gil.h"
#include "kernwright/foreign.h"
#include "kernwright/kernel.h"

namespace kw::python {
namespace {

std::string label_of(const TensorSpec& spec) { return spec.name + ": " + to_string(spec.type); }

std::string labels_of(const std::vector<TensorSpec>& specs) {
  std::vector<std::string> labels;
  labels.reserve(specs.size());
  for (const TensorSpec& spec : specs) labels.push_back(label_of(spec));
  return fmt::format("({})", fmt::join(labels, ", "));
}

void bind_specs(nb::module_& module) {
  nb::class_<TensorSpec>(module, "TensorSpec")
      .def_ro("name", &TensorSpec::name)
      .def_prop_ro("dtype", [](const TensorSpec& spec) { return to_string(spec.type.dtype); })
      .def_prop_ro("shape",
                   [](const TensorSpec& spec) { return nb::tuple(nb::cast(spec.type.shape)); })
      .def_prop_ro("strides",
                   [](const TensorSpec& spec) { return nb::tuple(nb::cast(spec.strides)); })
      .def_ro("offset", &TensorSpec::offset)
      .def_ro("storage_elements", &TensorSpec::storage_elements)
      .def_ro("by_value", &TensorSpec::by_value)
      .def_ro("into", &TensorSpec::into)
      .def("__repr__",
           [](const TensorSpec& spec) { return fmt::format("<TensorSpec {}>", label_of(spec)); });

  nb::class_<Size>(module, "Size")
      .def_ro("name", &Size::name)
      .def_ro("typical", &Size::typical)
      .def_ro("lowest", &Size::lowest)
      .def_ro("highest", &Size::highest)
      .def_ro("multiple", &Size::multiple)
      .def_ro("value", &Size::value)
      .def("__repr__",
           [](const Size& size) { return fmt::format("<Size {} = {}>", size.name, size.value); });
}

}  // namespace

void bind_kernel(nb::module_& module) {
  bind_specs(module);
  nb::class_<Kernel>(module, "Kernel")
      .def(nb::init<const Kernel&>())
      .def_prop_ro("name", &Kernel::name)
      .def_prop_ro("inputs", &Kernel::inputs)
      .def_prop_ro("outputs", &Kernel::outputs)
      .def_prop_ro("sizes", &Kernel::sizes, nb::rv_policy::copy)
      .def_prop_ro("is_foreign", &is_foreign)
      .def_prop_ro("specification", &specification_of)
      .def("at", &Kernel::at, nb::arg("sizes"))
      .def("__str__", [](const Kernel& kernel) { return to_string(kernel); })
      .def("__repr__", [](const Kernel& kernel) {
        return fmt::format("<Kernel {}{} -> {}>", kernel.name(), labels_of(kernel.inputs()),
                           labels_of(kernel.outputs()));
      });

  module.def("parse_kernels", &parse_kernels, nb::call_guard<ReleasedGil>());
  module.def("load_kernels", &load_kernels, nb::call_guard<ReleasedGil>());
}

}  // namespace kw::python

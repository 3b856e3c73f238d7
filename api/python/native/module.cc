#include <nanobind/stl/string.h>

#include "api/python/native/released_gil.h"
#include "kernwright/error.h"
#include "support/folders.h"

namespace kw::python {
namespace {

template <class Exception>
nb::object bind_error(nb::module_& module, const char* name, nb::handle base) {
  nb::object type = nb::exception<Exception>(module, name, base);
  type.attr("__module__") = "kernwright";
  return type;
}

void bind_errors(nb::module_& module) {
  // The translator that comes last is tried first.
  const nb::object error = bind_error<Error>(module, "Error", PyExc_RuntimeError);
  bind_error<InputError>(module, "InputError", error);
  bind_error<UnavailableError>(module, "UnavailableError", error);
  bind_error<ExecutionError>(module, "ExecutionError", error);
  bind_error<InternalError>(module, "InternalError", error);
}

}  // namespace
}  // namespace kw::python

NB_MODULE(_native, module) {
  // A framework's caches hold executables until the process ends.
  nanobind::set_leak_warnings(false);
  Py_AtExit(&kw::python::ReleasedGil::await_at_exit);
  module.attr("__version__") = KW_VERSION;
  module.def("library_folder", &kw::own_library_folder);
  kw::python::bind_errors(module);
  kw::python::bind_kernel(module);
  kw::python::bind_stages(module);
  kw::python::bind_executable(module);
  kw::python::bind_bench_candidate(module);
  kw::python::bind_candidate(module);
}

#pragma once

#include "api/python/native/compiled_kernel.h"

namespace kw::python {

/// `self(*arguments, out=out)`, where `self` is the Python object that holds `kernel`.
nb::object call(CompiledKernel& kernel, nb::handle self, const nb::tuple& arguments,
                nb::handle out);

}  // namespace kw::python

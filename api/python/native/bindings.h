#pragma once

#include <nanobind/nanobind.h>

// The parts of `kernwright._native`. kernwright/_native.pyi describes them.
namespace kw::python {

namespace nb = nanobind;

void bind_kernel(nb::module_& module);
void bind_stages(nb::module_& module);
void bind_executable(nb::module_& module);
void bind_bench_candidate(nb::module_& module);
void bind_candidate(nb::module_& module);

}  // namespace kw::python

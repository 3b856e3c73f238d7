#include <fmt/core.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <map>
#include <mutex>

#include "api/cpp/public_part.h"
#include "api/cpp/verify_settings.h"
#include "api/python/native/bindings.h"
#include "api/python/native/released_gil.h"
#include "emulator/device/mirrored_device.h"
#include "harness/correctness/verify/callable_failure.h"
#include "harness/correctness/verify/verify_callable.h"
#include "harness/device/open_device.h"
#include "ir/syntax/assume_parser.h"
#include "ir/tensor_map.h"
#include "ops/registry.h"

namespace kw::python {
namespace {

using emulator::MirroredDevice;

/// They last as long as the process, as Triton's caches do, which hold their functions.
MirroredDevice& mirrored_device(const Target& target) {
  static std::mutex mutex;
  static auto* const devices = new std::map<std::string, MirroredDevice>;
  const std::lock_guard lock(mutex);
  return devices->try_emplace(target.name, target).first->second;
}

std::byte* byte_at(std::uintptr_t address) { return std::bit_cast<std::byte*>(address); }

/// One run of a candidate.
struct CandidateCall {
  Kernel kernel;
  std::string device;
  MirroredDevice* emulator = nullptr;
  std::vector<std::uintptr_t> buffers = {};
};

/// Carries a Python exception past the harness, which makes findings of all that it knows.
struct PythonException {
  std::exception_ptr error;
};

/// `text` is what follows `assume` in an `implement` block.
Assumptions assumptions_of(const std::string& text) {
  syntax::Lexer lexer(std::make_shared<const SourceFile>(SourceFile{"<assume>", text}));
  GraphBuilder builder("assume", builtin_ops());
  const syntax::Scope scope;
  syntax::ExpressionParser expressions(lexer, scope, builder);
  std::set<std::string_view> seen;
  Numerics read;
  syntax::parse_assumptions(lexer, expressions, seen, read);
  if (lexer.peek().kind != syntax::TokenKind::line_end &&
      lexer.peek().kind != syntax::TokenKind::file_end)
    lexer.fail_expecting("an assumption");
  return {.depth = read.depth,
          .rescales = read.rescales,
          .accumulate = read.accumulator,
          .math = read.math,
          .any_ties = read.any_ties,
          .exact_casts = read.exact_casts,
          .rtol = read.rtol,
          .atol = read.atol,
          .operands = read.operands,
          .accumulate_bits = read.accumulator_bits};
}

HostCallable callable_for(nb::handle run, const Kernel& bound, const DeviceInfo& device) {
  const CandidateCall common{
      bound, to_string(DeviceSpec{device.kind, device.ordinal}),
      device.kind == DeviceKind::emulator ? &mirrored_device(device.target) : nullptr};
  return [run, common](std::span<void* const> buffers, void* /*stream*/) {
    CandidateCall call = common;
    for (void* buffer : buffers) call.buffers.push_back(std::bit_cast<std::uintptr_t>(buffer));
    const nb::gil_scoped_acquire gil;
    nb::object failure;
    try {
      failure = run(std::move(call));
    } catch (const nb::python_error&) {
      throw PythonException{std::current_exception()};
    }
    if (failure.is_none()) return;
    throw CallableFailure(nb::cast<std::string>(failure[0]), nb::cast<std::string>(failure[1]));
  };
}

Result verify_candidate(const Kernel& specification, nb::handle run, const VerifyOptions& options,
                        const std::string& assume) {
  const auto open = [&] {
    return open_device(
        parse_device_spec(options.device),
        options.target.empty() ? std::nullopt : std::optional(device_target(options.target)));
  };
  try {
    const ReleasedGil released;
    return public_part(verify_callable(specification, assumptions_of(assume),
                                       settings_of(specification, options), open,
                                       std::bind_front(callable_for, run)));
  } catch (const PythonException& raised) {
    std::rethrow_exception(raised.error);
  }
}

/// Without the results that go into the inputs from `first` on.
Kernel without_updates(const Kernel& kernel, std::size_t first) {
  auto graph = std::make_shared<Graph>(specification_of(kernel).graph());
  std::erase_if(graph->outputs, [&](const Output& output) { return output.into >= first; });
  return Kernel(std::move(graph));
}

void launch_function(MirroredDevice& device, const MirroredDevice::Function& function,
                     std::array<std::uint32_t, 3> grid, std::uint32_t threads,
                     std::uint32_t cluster, std::uint32_t shared_bytes, bool overlap,
                     bool cooperative, const std::vector<nb::bytes>& arguments) {
  std::vector<std::string> values;
  values.reserve(arguments.size());
  for (const nb::bytes& argument : arguments)
    values.emplace_back(argument.c_str(), argument.size());
  device.launch(function,
                {.grid = {grid[0], grid[1], grid[2]},
                 .block = {threads},
                 .cluster = {cluster},
                 .dynamic_shared_bytes = shared_bytes,
                 .dependence = overlap ? Dependence::overlapped : Dependence::serial,
                 .cooperative = cooperative},
                values);
}

nb::bytes encoded_tensor_map(std::uintptr_t address, int data_type,
                             const std::vector<std::uint64_t>& extents,
                             const std::vector<std::uint64_t>& strides,
                             const std::vector<std::uint32_t>& box, int swizzle, bool fills_nan) {
  if (box.size() != extents.size() || strides.size() + 1 != extents.size())
    throw InputError("a tensor map's extents, strides and box differ in rank");
  alignas(TensorMap::kAlignment) TensorMap map;
  const std::vector<std::uint32_t> steps(box.size(), 1);
  const std::string problem =
      encode_tensor_map(&map, data_type, extents.size(), byte_at(address), extents.data(),
                        strides.data(), box.data(), steps.data(), 0, swizzle, fills_nan ? 1 : 0);
  if (!problem.empty()) throw InputError("the driver would refuse the tensor map: " + problem);
  return nb::bytes(&map, sizeof(map));
}

nb::dict properties_of(const MirroredDevice& device) {
  const DeviceInfo& info = device.info();
  const Target& target = info.target;
  nb::dict properties;
  properties["name"] = info.name;
  properties["major"] = target.compute_capability() / 10;
  properties["minor"] = target.compute_capability() % 10;
  properties["total_memory"] = info.memory_bytes;
  properties["multi_processor_count"] = target.sm_count;
  properties["warp_size"] = target.warp_width;
  properties["max_threads_per_block"] = target.max_block_threads;
  properties["max_threads_per_multi_processor"] = target.threads_per_sm;
  properties["regs_per_multiprocessor"] = target.registers_per_sm;
  properties["shared_memory_per_block_optin"] = target.shared_bytes_per_block;
  properties["shared_memory_per_multiprocessor"] = target.shared_bytes_per_sm;
  properties["L2_cache_size"] = target.l2_bytes;
  return properties;
}

void bind_mirrored_device(nb::module_& module) {
  using Address = std::uintptr_t;
  nb::class_<MirroredDevice::Function>(module, "EmulatedFunction")
      .def_ro("parameter_bytes", &MirroredDevice::Function::parameter_bytes);

  nb::class_<MirroredDevice>(module, "MirroredDevice")
      .def_prop_ro("properties", &properties_of)
      .def("load",
           [](MirroredDevice& device, const nb::bytes& image, const std::string& name) {
             return device.load({image.c_str(), image.size()}, name);
           })
      .def("begin_call", &MirroredDevice::begin_call)
      .def("bind", [](MirroredDevice& device, Address host, std::size_t bytes,
                      Address buffer) { device.bind({byte_at(host), bytes}, byte_at(buffer)); })
      .def("add",
           [](MirroredDevice& device, Address host, std::size_t bytes) {
             return std::bit_cast<Address>(device.add({byte_at(host), bytes}));
           })
      .def("describe",
           [](MirroredDevice& device, Address mirror, const std::string& name,
              std::uint32_t element_bytes, bool is_written) {
             device.describe(byte_at(mirror), name, element_bytes, is_written);
           })
      .def("remove", [](MirroredDevice& device, Address mirror) { device.remove(byte_at(mirror)); })
      .def("launch", &launch_function)
      .def("note_result",
           [](MirroredDevice& device, Address buffer, std::size_t bytes, Address from) {
             device.note_result({byte_at(buffer), bytes}, byte_at(from));
           });

  module.def(
      "mirrored_device",
      [](const std::string& target) -> MirroredDevice& {
        return mirrored_device(find_target(target));
      },
      nb::rv_policy::reference);
  module.def("tensor_map", &encoded_tensor_map);
}

}  // namespace

void bind_candidate(nb::module_& module) {
  bind_mirrored_device(module);
  nb::class_<CandidateCall>(module, "CandidateCall")
      .def_ro("kernel", &CandidateCall::kernel)
      .def_ro("device", &CandidateCall::device)
      .def_prop_ro(
          "emulator", [](const CandidateCall& call) { return call.emulator; },
          nb::rv_policy::reference)
      .def_ro("buffers", &CandidateCall::buffers);

  module.def("verify_candidate", &verify_candidate);
  module.def("without_updates", &without_updates);
  module.def("with_notes", [](Result result, const std::vector<std::string>& notes) {
    result.notes.insert(result.notes.end(), notes.begin(), notes.end());
    return result;
  });
  module.def("inconclusive",
             [](Result result, const std::string& kind, const std::string& message) {
               result.status = Status::inconclusive;
               result.findings.push_back({kind, message});
               return result;
             });
  module.def("failed_result", [](const Kernel& kernel, bool on_gpu, const std::string& kind,
                                 const std::string& message) {
    return Result{.kernel = kernel.name(),
                  .stage = "verify",
                  .status = Status::fail,
                  .ran_on = on_gpu ? RanOn::gpu : RanOn::emulator,
                  .findings = {{kind, message}},
                  .notes = {}};
  });
}

}  // namespace kw::python

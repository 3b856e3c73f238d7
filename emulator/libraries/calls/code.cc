#include <fmt/core.h>

#include <filesystem>

#include "emulator/libraries/calls/entry.h"
#include "emulator/libraries/machine/hip_module.h"
#include "runtime/ptx/merge.h"
#include "support/files.h"

// Modules and libraries, the linker, and the registration calls that compilers emit.
namespace kw::libraries {
namespace {

CodeModule& add_ptx_module(std::function<std::string()> read) {
  Machine& gpu = machine();
  return gpu.add_module(std::make_unique<PtxModule>(gpu.memory, gpu.journal, std::move(read)));
}

std::string merged(std::span<const std::string> modules) {
  return ptx::merge_modules(modules, [](std::string_view) {});
}

/// Why the last code was refused, for a compiler's log.
std::string& last_refusal() {
  static auto* const why = new std::string;
  return *why;
}

[[noreturn]] void refuse_code(Code code, std::string_view why) {
  last_refusal() = why;
  Journal& journal = machine().journal;
  journal.warn(hosting::kRefused, fmt::format("{} was refused: {}", journal.this_call(), why));
  refuse(code);
}

std::string checked_ptx(std::string_view image) {
  try {
    return ptx_of(image, machine().target(0));
  } catch (const InputError& error) {
    refuse_code(Code::invalid_image, error.what());
  }
}

std::string read_image(const char* path) {
  require(path != nullptr);
  require(std::filesystem::is_regular_file(path), Code::file_not_found);
  return read_file(path);
}

void load_image(void** handle, std::string_view image) {
  require(handle != nullptr);
  if (current_call().api == Api::hip) {
    Machine& gpu = machine();
    const int device = gpu.context().device;
    *handle = &gpu.add_module(std::make_unique<HipModule>(
        gpu.memory, compile_hip_code(image, gpu.target(device)), device));
    return;
  }
  CodeModule& module = add_ptx_module([text = checked_ptx(image)] { return text; });
  try {
    const Target& target = machine().target(0);
    if (module.compute_capability() > target.compute_capability())
      throw InputError(
          fmt::format("its code is for a later GPU than {}; see --target", target.arch));
  } catch (const InputError& error) {
    machine().unload(module);
    refuse_code(Code::invalid_ptx, error.what());
  }
  *handle = &module;
}

// The options are for a compiler's log and its limits.
template <class... Options>
void load_library(void** library, const void* image, Options... /*options*/) {
  require(image != nullptr);
  load_image(library, whole_image(image));
}

template <class... Options>
void load_library_file(void** library, const char* path, Options... /*options*/) {
  load_image(library, read_image(path));
}
constexpr auto kLoadLibrary = load_library<void*, void*, unsigned, void*, void*, unsigned>;
constexpr auto kLoadLibraryFile = load_library_file<void*, void*, unsigned, void*, void*, unsigned>;
KW_DRIVER(cuLibraryLoadData, kLoadLibrary)
KW_DRIVER(cuLibraryLoadFromFile, kLoadLibraryFile)
KW_EXPORT(runtime, cudaLibraryLoadData, kLoadLibrary)
KW_EXPORT(runtime, cudaLibraryLoadFromFile, kLoadLibraryFile)

void load_module(void** module, const void* image) {
  machine().context();
  load_library(module, image);
}
KW_DRIVER(cuModuleLoadData, load_module)
KW_DRIVER(cuModuleLoadFatBinary, load_module)
KW_HIP(hipModuleLoadData, load_module)

/// Programs print the logs, even where there is nothing to say.
void write_logs(unsigned count, const int* options, void** values, std::string_view error = "") {
  const auto write = [&](int buffer_option, int size_option, std::string_view text) {
    const std::size_t buffer = std::find(options, options + count, buffer_option) - options;
    const std::size_t size = std::find(options, options + count, size_option) - options;
    if (buffer == count || size == count || values[buffer] == nullptr || values[size] == nullptr)
      return;
    auto* log = static_cast<char*>(values[buffer]);
    const auto room = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(values[size]));
    log[text.copy(log, room - 1)] = '\0';
  };
  write(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  write(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error);
}

void load_module_with(void** module, const void* image, unsigned count, const int* options,
                      void** values) {
  last_refusal().clear();
  try {
    load_module(module, image);
  } catch (const Refusal&) {
    write_logs(count, options, values, last_refusal());
    throw;
  }
  write_logs(count, options, values);
}
KW_DRIVER(cuModuleLoadDataEx, load_module_with)
KW_HIP(hipModuleLoadDataEx, load_module_with)

void load_module_file(void** module, const char* path) {
  machine().context();
  load_library_file(module, path);
}
KW_DRIVER(cuModuleLoad, load_module_file)
KW_HIP(hipModuleLoad, load_module_file)

void unload_module(void* module) { machine().unload(machine().module(module)); }
KW_DRIVER(cuModuleUnload, unload_module)
KW_DRIVER(cuLibraryUnload, unload_module)
KW_EXPORT(runtime, cudaLibraryUnload, unload_module)
KW_HIP(hipModuleUnload, unload_module)

void get_module(void** module, void* library) { give(module, &machine().module(library)); }
KW_DRIVER(cuLibraryGetModule, get_module)

void get_loading_mode(int* mode) { give(mode, CU_MODULE_LAZY_LOADING); }
KW_DRIVER(cuModuleGetLoadingMode, get_loading_mode)

void get_function(void** function, void* handle, const char* name) {
  CodeModule& module = machine().module(handle);
  require(name != nullptr);
  require(std::ranges::count(module.kernels(), name) != 0, Code::not_found);
  give(function, machine().function(module, name));
}
KW_DRIVER(cuModuleGetFunction, get_function)
KW_DRIVER(cuLibraryGetKernel, get_function)
KW_EXPORT(runtime, cudaLibraryGetKernel, get_function)
KW_HIP(hipModuleGetFunction, get_function)

void count_functions(unsigned* count, void* module) {
  give(count, machine().module(module).kernels().size());
}
KW_EXPORT(driver, cuModuleGetFunctionCount, count_functions)
KW_EXPORT(driver, cuLibraryGetKernelCount, count_functions)
KW_EXPORT(runtime, cudaLibraryGetKernelCount, count_functions)

void list_functions(void** functions, unsigned room, void* module) {
  const std::vector<std::string> names = machine().module(module).kernels();
  for (std::size_t index = 0; index < std::min<std::size_t>(room, names.size()); ++index)
    get_function(functions + index, module, names[index].c_str());
}
KW_EXPORT(driver, cuModuleEnumerateFunctions, list_functions)
KW_EXPORT(driver, cuLibraryEnumerateKernels, list_functions)
KW_EXPORT(runtime, cudaLibraryEnumerateKernels, list_functions)

void get_global(void** address, std::size_t* bytes, void* module, const char* name) {
  require(name != nullptr);
  const AllocationPtr variable =
      machine().module(module).variable(name, machine().context().site());
  require(variable != nullptr, Code::not_found);
  give_if_asked(address, variable->data);
  give_if_asked(bytes, variable->bytes);
}
KW_DRIVER(cuModuleGetGlobal_v2, get_global)
KW_DRIVER(cuLibraryGetGlobal, get_global)
KW_EXPORT(runtime, cudaLibraryGetGlobal, get_global)
KW_HIP(hipModuleGetGlobal, get_global)

/// What it makes of PTX is PTX.
struct Link {
  std::vector<std::string> modules;
  std::string result;
};

Handles<Link>& links() {
  static auto* const all = new Handles<Link>;
  return *all;
}

void create_link(unsigned count, const int* options, void** values, void** link) {
  write_logs(count, options, values);
  give(link, &links().make());
}
KW_DRIVER(cuLinkCreate_v2, create_link)

void link_data(void* link, int /*type*/, const char* data, std::size_t bytes, const char* /*name*/,
               unsigned /*count*/, void* /*options*/, void* /*values*/) {
  require(data != nullptr);
  std::string_view image(data, bytes);
  if (image.ends_with('\0') && whole_image(data).size() == bytes - 1) image.remove_suffix(1);
  links().at(link).modules.push_back(checked_ptx(image));
}
KW_DRIVER(cuLinkAddData_v2, link_data)

void link_file(void* link, int type, const char* path, unsigned /*count*/, void* /*options*/,
               void* /*values*/) {
  if (type == CU_JIT_INPUT_LIBRARY || type == CU_JIT_INPUT_OBJECT)
    kw_lacks("the linking of host objects");
  links().at(link).modules.push_back(checked_ptx(read_image(path)));
}
KW_DRIVER(cuLinkAddFile_v2, link_file)

void complete_link(void* handle, void** image, std::size_t* bytes) {
  Link& link = links().at(handle);
  link.result = merged(link.modules);
  give(image, link.result.data());
  give_if_asked(bytes, link.result.size() + 1);
}
KW_DRIVER(cuLinkComplete, complete_link)

void destroy_link(void* link) { links().destroy(link); }
KW_DRIVER(cuLinkDestroy, destroy_link)

/// As in the toolkit's fatbinary_section.h.
struct FatbinWrapper {
  int magic;
  int version;
  const void* data;
  /// In version 2, the fatbins that a device link has joined, ending with null.
  const void* const* parts;
};

std::string registered_ptx(const FatbinWrapper& wrapper) {
  const Target& target = machine().target(0);
  if (wrapper.version != 2 || wrapper.parts == nullptr || *wrapper.parts == nullptr)
    return ptx_of(whole_image(wrapper.data), target);
  std::vector<std::string> modules;
  for (const void* const* part = wrapper.parts; *part != nullptr; ++part)
    modules.push_back(ptx_of(whole_image(*part), target));
  return merged(modules);
}

/// These run before `main` and after it, and return no code.
void registering(const std::function<void()>& body) {
  Machine& gpu = machine();
  const std::lock_guard lock(gpu.mutex);
  const bool was_initialized = gpu.is_initialized;
  enter({"the registration of device code"}, body);
  gpu.is_initialized = was_initialized;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void* __cudaRegisterFatBinary(const FatbinWrapper* wrapper) {
  void* handle = nullptr;
  registering([&] { handle = &add_ptx_module([=] { return registered_ptx(*wrapper); }); });
  return handle;
}

void __cudaRegisterFatBinaryEnd(void* /*module*/) {}

/// The code stays, since other destructors may still launch it.
void __cudaUnregisterFatBinary(void* /*module*/) {}

void __cudaRegisterFunction(CodeModule* module, const void* stub, char* /*name*/,
                            const char* symbol) {
  registering([&] { machine().host_functions[stub] = machine().function(*module, symbol); });
}

void __cudaRegisterVar(CodeModule* module, const void* shadow, char* /*name*/, const char* symbol) {
  registering([&] { machine().host_variables[shadow] = {module, symbol}; });
}

void __cudaRegisterManagedVar(CodeModule* module, void** pointer, char* /*name*/,
                              const char* symbol) {
  registering([&] { module->managed[symbol] = pointer; });
}

/// Called before the host first uses a managed variable.
char __cudaInitModule(CodeModule* module) {
  enter({"the first use of a managed variable"}, [&] {
    for (const auto& [name, pointer] : module->managed) {
      const AllocationPtr variable = module->variable(name, machine().context().site());
      if (variable) machine().host_variables[*pointer = variable->data] = {module, name};
    }
  });
  return 1;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace kw::libraries

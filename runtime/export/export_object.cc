#include "runtime/export/export_object.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <span>

#include "ir/argument_layout.h"
#include "kernwright/error.h"
#include "runtime/compile/host_codegen.h"
#include "runtime/device/launch_checks.h"
#include "runtime/launch/host_abi.h"
#include "runtime/launch/host_module.h"
#include "support/check.h"
#include "support/embedded_file.h"

namespace kw {

/// launcher.c as LLVM IR, for CUDA and then for HIP.
std::span<const EmbeddedFile> export_launchers();

namespace {

/// The one function whose parameters depend on the program. It lists them for launcher.c.
constexpr std::string_view kLaunch = R"(
declare i32 @launch_with(ptr, ptr, ptr)

define i32 @handle_launch(ptr %handle, {parameters}ptr %stream) nounwind {{
  %buffers = alloca [{count} x ptr]
{slots}  %status = call i32 @launch_with(ptr %handle, ptr %buffers, ptr %stream)
  ret i32 %status
}}
)";

/// With a zero after it, as a symbol and PTX need.
std::string bytes_constant(std::string_view name, std::string_view bytes) {
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  llvm::printEscapedString(bytes, out);
  return fmt::format("@program_{} = constant [{} x i8] c\"{}\\00\", align 16\n", name,
                     bytes.size() + 1, escaped);
}

std::string array_constant(std::string_view name, std::string_view type,
                           const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items)
    list += fmt::format("{}{} {}", list.empty() ? "" : ", ", type, item);
  return fmt::format(
      "@program_{0}s = constant [{1} x {2}] [{3}]\n@program_{0}_count = constant i64 {1}\n", name,
      items.size(), type, list);
}

std::string program_constants(const Program& program, const Binary& code) {
  std::string text = bytes_constant("image", code.bytes);
  std::vector<std::string> kernels;
  for (const std::string& symbol : launched_kernels(program)) {
    std::uint32_t shared_bytes = 0;
    bool has_large_clusters = false;
    for (const Launch& launch : program.launches) {
      if (launch.kernel != symbol) continue;
      shared_bytes = std::max(shared_bytes, launch.dynamic_shared_bytes);
      has_large_clusters |= launch.cluster.volume() > kPortableClusterBlocks;
    }
    const std::string name = fmt::format("symbol{}", kernels.size());
    text += bytes_constant(name, symbol);
    kernels.push_back(fmt::format("{{ ptr @program_{}, i32 {}, i32 {:d} }}", name, shared_bytes,
                                  has_large_clusters));
  }
  std::vector<std::string> buffers;
  for (const Buffer& buffer : program.buffers) {
    const bool is_checked = buffer.role != BufferRole::scalar && buffer.elements != 0;
    const std::int64_t scratch =
        buffer.is_argument() ? 0 : std::max<std::int64_t>(buffer.bytes(), 1);
    buffers.push_back(
        fmt::format("{{ i64 {}, i64 {} }}", is_checked ? buffer.alignment : 0, scratch));
  }
  return text + array_constant("kernel", "{ ptr, i32, i32 }", kernels) +
         array_constant("buffer", "{ i64, i64 }", buffers) +
         fmt::format("@program_slot_count = constant i64 {}\n", handle_slots(program));
}

std::string value_type(DType dtype) {
  if (dtype == DType::f32) return "float";
  return dtype == DType::f64 ? "double" : fmt::format("i{}", 8 * size_of(dtype));
}

std::string launch_function(const Program& program) {
  std::string parameters;
  std::string slots;
  for (std::size_t i = 0; i < program.buffers.size(); ++i) {
    const Buffer& buffer = program.buffers[i];
    if (!buffer.is_argument()) continue;
    if (buffer.role == BufferRole::scalar) {
      parameters += fmt::format("{} %value{}, ", value_type(buffer.dtype), i);
      slots += fmt::format("  %pointer{0} = alloca {1}\n  store {1} %value{0}, ptr %pointer{0}\n",
                           i, value_type(buffer.dtype));
    } else {
      parameters += fmt::format("ptr %pointer{}, ", i);
    }
    slots += fmt::format(
        "  %slot{0} = getelementptr ptr, ptr %buffers, i64 {0}\n"
        "  store ptr %pointer{0}, ptr %slot{0}\n",
        i);
  }
  return fmt::format(kLaunch, fmt::arg("parameters", parameters),
                     fmt::arg("count", program.buffers.size()), fmt::arg("slots", slots));
}

std::unique_ptr<llvm::Module> parse(const std::string& text, llvm::LLVMContext& context) {
  llvm::SMDiagnostic problem;
  auto module = llvm::parseAssemblyString(text, problem, context);
  if (!module) {
    internal_error(fmt::format("invalid module to export: {}: {}", problem.getMessage().str(),
                               problem.getLineContents().take_front(200).str()));
  }
  return module;
}

/// Gives each of the host module's kernel variables its index in the handle.
void define_kernel_variables(llvm::Module& module, const Program& program) {
  std::uint64_t slot = 0;
  for (const std::string& symbol : launched_kernels(program)) {
    llvm::GlobalVariable* variable = module.getNamedGlobal(std::string(kHostKernelPrefix) + symbol);
    variable->setConstant(true);
    variable->setInitializer(llvm::ConstantExpr::getIntToPtr(
        llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), ++slot),
        variable->getValueType()));
  }
}

/// All else is local, so that a program can link many such objects.
void export_only_the_interface(llvm::Module& module, const std::string& name) {
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.isDeclaration()) continue;
    value.setLinkage(llvm::GlobalValue::InternalLinkage);
    value.setName("kw." + value.getName().str());
  }
  for (const std::string action : {"_load", "_launch", "_unload"}) {
    llvm::Function* function = module.getFunction("kw.handle" + action);
    function->setLinkage(llvm::GlobalValue::ExternalLinkage);
    function->setDSOLocal(false);
    function->setName(name + action);
  }
}

}  // namespace

std::size_t handle_slots(const Program& program) {
  return 1 + launched_kernels(program).size() + program.buffers.size() -
         std::ranges::count_if(program.buffers, &Buffer::is_argument);
}

std::string export_object(const Program& program, const Binary& code) {
  for (const Launch& launch : program.launches) {
    for (const Argument& argument : launch.arguments) {
      if (lay_out(argument, program).tensor_maps.empty()) continue;
      throw InputError("a launch with a tensor map cannot be exported");
    }
  }
  const bool cuda = program.target.dialect == Dialect::cuda;
  llvm::LLVMContext context;
  const auto module = parse(std::string(export_launchers()[cuda ? 0 : 1].text), context);
  auto host = parse(host_module_text(program), context);
  define_kernel_variables(*host, program);
  auto own = parse(program_constants(program, code) + launch_function(program), context);
  const auto machine = host_target_machine(HostCodegen::portable);
  for (llvm::Module* part : {module.get(), host.get(), own.get()}) retarget(*part, *machine);
  check(!llvm::Linker::linkModules(*module, std::move(host)) &&
            !llvm::Linker::linkModules(*module, std::move(own)),
        "a host module links to its launcher");
  export_only_the_interface(*module, program.name);
  module->setSourceFileName(program.name);
  return emit_host_object(*module, *machine);
}

}  // namespace kw

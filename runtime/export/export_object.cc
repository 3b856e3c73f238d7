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

#include "runtime/compile/host_codegen.h"
#include "runtime/device/launch_checks.h"
#include "runtime/launch/host_abi.h"
#include "runtime/launch/host_module.h"
#include "support/check.h"
#include "support/embedded_file.h"

namespace kw {

std::span<const EmbeddedFile> export_sources();

namespace {

/// It returns 1 for a bad pointer, which both drivers call an invalid value.
constexpr std::string_view kLaunch = R"(
declare i32 @{entry}(ptr, i64, ptr)

define i32 @handle.launch(ptr %handle, {parameters}ptr %stream) nounwind {{
entry:
  %buffers = alloca [{count} x ptr]
  %call = alloca %call
  %with_handle = insertvalue %call poison, ptr %handle, 0
  %both = insertvalue %call %with_handle, ptr %stream, 1
  store %call %both, ptr %call
  %scratch = call ptr @scratch_of(ptr %handle)
  %module = load ptr, ptr %handle
  %bad0 = {is_unloaded}
{slots}  br i1 %bad{checks}, label %refuse, label %run
refuse:
  ret i32 1
run:
  %status = call i32 @{entry}(ptr %buffers, i64 {count}, ptr %call)
  ret i32 %status
}}
)";

std::string embedded(std::string_view name) {
  return std::string(std::ranges::find(export_sources(), name, &EmbeddedFile::name)->text);
}

/// With a zero after it, as a symbol and PTX need.
std::string bytes_constant(std::string_view name, std::string_view bytes) {
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  llvm::printEscapedString(bytes, out);
  return fmt::format("@program.{} = constant [{} x i8] c\"{}\\00\", align 16\n", name,
                     bytes.size() + 1, escaped);
}

std::string array_constant(std::string_view name, std::string_view count_name,
                           std::string_view type, const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items)
    list += fmt::format("{}{} {}", list.empty() ? "" : ", ", type, item);
  return fmt::format("@program.{0} = constant [{2} x {3}] [{4}]\n@program.{1} = constant i64 {2}\n",
                     name, count_name, items.size(), type, list);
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
    kernels.push_back(fmt::format("{{ ptr @program.{}, i32 {}, i1 {} }}", name, shared_bytes,
                                  has_large_clusters));
  }
  std::vector<std::string> sizes;
  for (const Buffer& buffer : program.buffers) {
    if (!buffer.is_argument())
      sizes.push_back(std::to_string(std::max<std::int64_t>(buffer.bytes(), 1)));
  }
  return text + array_constant("kernels", "kernel_count", "%kernel", kernels) +
         array_constant("scratch_bytes", "scratch_count", "i64", sizes);
}

std::string value_type(DType dtype) {
  if (dtype == DType::f32) return "float";
  return dtype == DType::f64 ? "double" : fmt::format("i{}", 8 * size_of(dtype));
}

std::string launch_function(const Program& program) {
  std::string parameters;
  std::string slots;
  int checks = 0;
  int scratch = 0;
  for (std::size_t i = 0; i < program.buffers.size(); ++i) {
    const Buffer& buffer = program.buffers[i];
    if (!buffer.is_argument()) {
      slots += fmt::format(
          "  %place{0} = getelementptr ptr, ptr %scratch, i64 {1}\n"
          "  %pointer{0} = load ptr, ptr %place{0}\n",
          i, scratch++);
    } else if (buffer.role == BufferRole::scalar) {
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
    if (buffer.role == BufferRole::scalar || buffer.elements == 0) continue;
    slots += fmt::format(
        "  %address{0} = ptrtoint ptr %pointer{0} to i64\n"
        "  %excess{0} = urem i64 %address{0}, {1}\n"
        "  %misaligned{0} = icmp ne i64 %excess{0}, 0\n"
        "  %null{0} = icmp eq i64 %address{0}, 0\n"
        "  %unfit{0} = or i1 %misaligned{0}, %null{0}\n"
        "  %bad{3} = or i1 %bad{2}, %unfit{0}\n",
        i, buffer.alignment, checks, checks + 1);
    ++checks;
  }
  return fmt::format(
      kLaunch, fmt::arg("entry", kHostEntrySymbol), fmt::arg("parameters", parameters),
      fmt::arg("count", program.buffers.size()), fmt::arg("slots", slots),
      fmt::arg("checks", checks),
      fmt::arg("is_unloaded",
               program.launches.empty() ? "or i1 false, false" : "icmp eq ptr %module, null"));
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
    llvm::StringRef action = value.getName();
    if (action.consume_front("handle.")) {
      value.setName(name + "_" + action.str());
    } else {
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  }
}

}  // namespace

std::size_t handle_slots(const Program& program) {
  return 1 + launched_kernels(program).size() + program.buffers.size() -
         std::ranges::count_if(program.buffers, &Buffer::is_argument);
}

std::string export_object(const Program& program, const Binary& code) {
  const bool cuda = program.target.dialect == Dialect::cuda;
  llvm::LLVMContext context;
  const auto module =
      parse(embedded("export/launcher.ll") + embedded(cuda ? "export/cuda.ll" : "export/hip.ll") +
                program_constants(program, code) + launch_function(program),
            context);
  auto host = parse(host_module_text(program), context);
  define_kernel_variables(*host, program);
  check(!llvm::Linker::linkModules(*module, std::move(host)), "a host module links to its table");
  export_only_the_interface(*module, program.name);
  module->setSourceFileName(program.name);
  const auto machine = host_target_machine(HostCodegen::portable);
  retarget(*module, *machine);
  return emit_host_object(*module, *machine);
}

}  // namespace kw

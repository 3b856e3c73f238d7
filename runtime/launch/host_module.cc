#include "runtime/launch/host_module.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Target/TargetMachine.h>

#include <algorithm>
#include <utility>

#include "ir/argument_layout.h"
#include "runtime/compile/disk_cache.h"
#include "runtime/compile/host_codegen.h"
#include "runtime/device/launch_checks.h"
#include "runtime/launch/extent_writer.h"
#include "runtime/launch/host_abi.h"
#include "support/check.h"

namespace kw {
namespace {

constexpr std::string_view kModule =
    R"(%shape = type {{ [3 x i32], [3 x i32], [3 x i32], i32, i32, i32 }}
%table = type {{ ptr, ptr, ptr, ptr, ptr }}

@{table} = external constant %table
{globals}
define i32 @{entry}(ptr %arguments, i64 %count, ptr %stream) nounwind {{
entry:
  %packed = alloca [{most_arguments} x ptr]
  %context = load ptr, ptr @{table}
  %launch = load ptr, ptr getelementptr (%table, ptr @{table}, i32 0, i32 1)
  %fill = load ptr, ptr getelementptr (%table, ptr @{table}, i32 0, i32 2)
{slots}  %count.ok = icmp eq i64 %count, {count}
  br i1 %count.ok, label %{first}, label %failed
{sized}{steps}
step{last}:
  ret i32 0

failed:
  %status = phi i32 [ {wrong_count}, %entry ]{statuses}
  ret i32 %status
}}
)";

std::string kernel_variable(const std::string& kernel) {
  std::string name;
  llvm::raw_string_ostream out(name);
  llvm::printEscapedString(kernel, out);
  return fmt::format("@\"{}{}\"", kHostKernelPrefix, name);
}

std::string extents(const Dim3& dim) {
  return fmt::format("[3 x i32] [i32 {}, i32 {}, i32 {}]", dim.x, dim.y, dim.z);
}

/// The module is written as text, which is also its cache key, so a hit needs none of LLVM's IR.
/// Each fill, launch or copy is a step: a block that makes one call and goes on if that succeeds.
class ModuleWriter {
 public:
  explicit ModuleWriter(const Program& program) : program_(program), sized_(program.sizes) {
    for (const std::string& kernel : launched_kernels(program)) {
      globals_ += kernel_variable(kernel) + " = external global ptr\n";
    }
    for (std::size_t index = 0; index < program.buffers.size(); ++index) {
      slots_ += fmt::format("  %buffer{0} = getelementptr ptr, ptr %arguments, i64 {0}\n", index);
      const Buffer& buffer = program.buffers[index];
      if (buffer.fill && buffer.elements > 0) add_fill(index, buffer);
    }
    for (const Launch& launch : program.launches) add_launch(launch);
    for (std::size_t index = 0; index < program.buffers.size(); ++index) {
      const Buffer& buffer = program.buffers[index];
      if (buffer.copied_from && buffer.elements > 0) add_copy(index, buffer);
    }
  }

  std::string text() const {
    return fmt::format(
        kModule, fmt::arg("table", kHostTableSymbol), fmt::arg("entry", kHostEntrySymbol),
        fmt::arg("globals", globals_), fmt::arg("most_arguments", most_arguments_),
        fmt::arg("slots", slots_),
        fmt::arg("count", program_.buffers.size() + (program_.sizes.empty() ? 0 : 1)),
        fmt::arg("first", program_.sizes.empty() ? "step0" : "measure"),
        fmt::arg("sized", sized_block()), fmt::arg("steps", steps_), fmt::arg("last", step_),
        fmt::arg("wrong_count", kHostWrongCount), fmt::arg("statuses", statuses_));
  }

 private:
  /// Works out the grids and arguments that depend on sizes.
  std::string sized_block() const {
    if (program_.sizes.empty()) return "";
    return fmt::format(
        "\nmeasure:\n  %sizes.at = getelementptr ptr, ptr %arguments, i64 {}\n"
        "  %sizes = load ptr, ptr %sizes.at\n{}  br label %step0\n",
        program_.buffers.size(), sized_.instructions());
  }

  std::string narrowed(const Extent& extent, DType dtype) {
    const std::string value = sized_.value_of(extent);
    return size_of(dtype) == 8 ? "i64 " + value
                               : "i32 " + sized_.define("trunc i64 " + value + " to i32");
  }

  /// Instructions that give a launch the arguments and the grid that depend on sizes.
  std::string pack_sized(const Launch& launch) {
    std::string text;
    std::size_t index = launch.arguments.size();
    for (const auto& [dtype, extent] : launch.extents) {
      slots_ += fmt::format("  %extent{}.{} = alloca i64\n", step_, index);
      text += fmt::format(
          "  store {2}, ptr %extent{0}.{1}\n"
          "  %slot{0}.{1} = getelementptr ptr, ptr %packed, i64 {1}\n"
          "  store ptr %extent{0}.{1}, ptr %slot{0}.{1}\n",
          step_, index++, narrowed(extent, dtype));
    }
    most_arguments_ = std::max(most_arguments_, index);
    if (!launch.blocks) return text;
    slots_ += fmt::format("  %shape{} = alloca %shape\n", step_);
    return text + fmt::format(
                      "  %fixed{0} = load %shape, ptr @shape{0}\n"
                      "  %whole{0} = insertvalue %shape %fixed{0}, {1}, 0, 0\n"
                      "  store %shape %whole{0}, ptr %shape{0}\n",
                      step_, narrowed(*launch.blocks, DType::u32));
  }

  void add_fill(std::size_t index, const Buffer& buffer) {
    check(buffer.fill->dtype == buffer.dtype, "a fill has its buffer's type");
    add_step(fmt::format("  %to{} = load ptr, ptr %buffer{}\n", step_, index),
             fmt::format("%fill(ptr %context, ptr %to{}, i64 {}, i32 {}, i64 {}, ptr %stream)",
                         step_, buffer.fill->bits, size_of(buffer.dtype), buffer.elements));
  }

  void add_copy(std::size_t index, const Buffer& buffer) {
    std::string setup = fmt::format(
        "  %copy{0} = load ptr, ptr getelementptr (%table, ptr @{1}, i32 0, i32 3)\n"
        "  %to{0} = load ptr, ptr %buffer{2}\n",
        step_, kHostTableSymbol, index);
    setup += pointer_into(*buffer.copied_from, fmt::format("%from{}", step_));
    add_step(setup,
             fmt::format("%copy{0}(ptr %context, ptr %to{0}, ptr %from{0}, i64 {1}, ptr %stream)",
                         step_, buffer.bytes()));
  }

  /// Packs an argument that holds tensor maps, in a step for each of them.
  void add_tensor_maps(const Argument& argument, const std::string& name) {
    std::string setup = pack(argument, name);
    for (const std::size_t offset : lay_out(argument, program_).tensor_maps) {
      setup +=
          fmt::format("  %encode{} = load ptr, ptr getelementptr (%table, ptr @{}, i32 0, i32 4)\n",
                      step_, kHostTableSymbol);
      add_step(std::exchange(setup, ""),
               fmt::format("%encode{}(ptr %context, ptr {}.{}.at)", step_, name, offset));
    }
  }

  void add_launch(const Launch& launch) {
    std::string setup;
    std::vector<std::string> addresses;
    for (const Argument& argument : launch.arguments) {
      addresses.push_back(fmt::format("%argument{}.{}", step_, addresses.size()));
      if (lay_out(argument, program_).tensor_maps.empty()) {
        setup += pack(argument, addresses.back());
      } else {
        add_tensor_maps(argument, addresses.back());
      }
    }
    globals_ += fmt::format(
        "@shape{} = private constant %shape {{ {}, {}, {}, i32 {}, i32 {}, i32 {} }}\n", step_,
        extents(launch.grid), extents(launch.block), extents(launch.cluster),
        launch.dynamic_shared_bytes, launch.dependence == Dependence::overlapped ? 1 : 0,
        launch.cooperative ? 1 : 0);
    most_arguments_ = std::max(most_arguments_, launch.arguments.size());
    for (std::size_t index = 0; index < addresses.size(); ++index) {
      setup += fmt::format(
          "  %slot{0}.{1} = getelementptr ptr, ptr %packed, i64 {1}\n"
          "  store ptr {2}, ptr %slot{0}.{1}\n",
          step_, index, addresses[index]);
    }
    setup += pack_sized(launch);
    setup += fmt::format("  %kernel{} = load ptr, ptr {}\n", step_, kernel_variable(launch.kernel));
    add_step(setup,
             fmt::format(
                 "%launch(ptr %context, ptr %kernel{0}, ptr {1}shape{0}, ptr %packed, ptr %stream)",
                 step_, launch.blocks ? '%' : '@'));
  }

  /// Instructions that define `name` as the address.
  std::string pointer_into(const BufferArgument& pointer, const std::string& name) const {
    return fmt::format(
        "  {0}.start = load ptr, ptr %buffer{1}\n"
        "  {0} = getelementptr i8, ptr {0}.start, i64 {2}\n",
        name, pointer.index, pointer.offset * size_of(program_.buffers.at(pointer.index).dtype));
  }

  /// Instructions that put the argument's bytes on the stack, at `name`. Padding is zero.
  std::string pack(const Argument& argument, const std::string& name) {
    const ArgumentLayout layout = lay_out(argument, program_);
    slots_ += fmt::format("  {} = alloca [{} x i8], align {}\n", name, layout.bytes,
                          std::max<std::size_t>(layout.alignment, 16));
    std::string text;
    if (std::holds_alternative<StructArgument>(argument)) {
      text = fmt::format("  store [{} x i8] zeroinitializer, ptr {}\n", layout.bytes, name);
    }
    for (const auto& [member, offset, bytes] : layout.fields) {
      const std::string field = fmt::format("{}.{}", name, offset);
      std::string value;
      if (const auto* scalar = std::get_if<Scalar>(member)) {
        value = fmt::format("i{} {}", 8 * bytes, scalar->bits);
      } else if (program_.value_type(*member)) {
        text += pointer_into(std::get<BufferArgument>(*member), field + ".host");
        text += fmt::format("  {0} = load i{1}, ptr {0}.host\n", field, 8 * bytes);
        value = fmt::format("i{} {}", 8 * bytes, field);
      } else {
        text += pointer_into(std::get<BufferArgument>(*member), field);
        value = "ptr " + field;
      }
      text += fmt::format(
          "  {0}.at = getelementptr i8, ptr {1}, i64 {2}\n"
          "  store {3}, ptr {0}.at\n",
          field, name, offset, value);
    }
    return text;
  }

  void add_step(const std::string& setup, const std::string& call) {
    steps_ += fmt::format(
        "\nstep{0}:\n{1}"
        "  %status{0} = call i32 {2}\n"
        "  %ok{0} = icmp eq i32 %status{0}, 0\n"
        "  br i1 %ok{0}, label %step{3}, label %failed\n",
        step_, setup, call, step_ + 1);
    statuses_ += fmt::format(", [ %status{0}, %step{0} ]", step_);
    ++step_;
  }

  const Program& program_;
  ExtentWriter sized_;
  std::string globals_;
  std::string slots_;
  std::string steps_;
  std::string statuses_;
  std::size_t most_arguments_ = 1;
  int step_ = 0;
};

std::string compile_module(const std::string& text) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const auto module = llvm::parseAssemblyString(text, problem, context);
  if (!module) internal_error("invalid host module: " + problem.getMessage().str());
  const auto machine = host_target_machine(HostCodegen::portable);
  retarget(*module, *machine);
  return emit_host_object(*module, *machine);
}

}  // namespace

std::string host_module_text(const Program& program) { return ModuleWriter(program).text(); }

std::string host_module_object(const Program& program) {
  const std::string text = host_module_text(program);
  const std::string compiler = host_codegen_identity(HostCodegen::portable);
  return cached({"host module 1", compiler, text}, [&] { return compile_module(text); }).bytes;
}

}  // namespace kw

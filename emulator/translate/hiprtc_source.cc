#include "emulator/translate/hiprtc_source.h"

#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "emulator/translate/compile.h"
#include "emulator/translate/translate.h"
#include "ir/implementation.h"
#include "runtime/compile/compile_hip.h"
#include "runtime/device/unsupported_error.h"
#include "runtime/foreign/compiler_folder.h"

namespace kw::emulator {
namespace {

constexpr std::string_view kNamePrefix = "kw_name_";

/// Those that say what the source means. The rest choose the product, or are for AMD's back end.
std::vector<std::string> language_options(const std::vector<std::string>& given) {
  std::vector<std::string> kept = {"-std=c++17"};
  for (auto word = given.begin(); word != given.end(); ++word) {
    const llvm::StringRef option = *word;
    const auto is_among = [&](std::initializer_list<const char*> starts) {
      return llvm::any_of(starts, [&](const char* start) { return option.starts_with(start); });
    };
    if (!is_among({"-D", "-U", "-I", "-std=", "--std=", "-include", "-isystem",
                   "--include-path=", "-ffast-math", "-ffp-contract="})) {
      continue;
    }
    // The precompiled header is made without the folders.
    if (option == "-I" && word + 1 != given.end()) {
      kept.push_back("-I" + *++word);
      continue;
    }
    kept.push_back(option.starts_with("--include-path=") ? "-I" + option.split('=').second.str()
                                                         : *word);
    if (llvm::is_contained({"-D", "-U", "-include", "-isystem"}, option) && word + 1 != given.end())
      kept.push_back(*++word);
  }
  return kept;
}

std::vector<std::uint64_t> packed_offsets(const llvm::Function& kernel) {
  const llvm::DataLayout& layout = kernel.getDataLayout();
  std::vector<std::uint64_t> offsets;
  std::uint64_t end = 0;
  for (const llvm::Argument& argument : kernel.args()) {
    llvm::Type* type = argument.hasByRefAttr() ? argument.getParamByRefType() : argument.getType();
    const llvm::MaybeAlign stated =
        argument.hasByRefAttr() ? argument.getParamAlign() : std::nullopt;
    offsets.push_back(llvm::alignTo(end, stated.value_or(layout.getABITypeAlign(type))));
    end = offsets.back() + layout.getTypeAllocSize(type);
  }
  return offsets;
}

}  // namespace

HiprtcObject compile_hiprtc_source(const HiprtcSource& source, const Target& target) {
  const CompilerFolder folder;
  for (const auto& [name, text] : source.headers) {
    // A name may hold "..", and its file must stay in the folder.
    if (name.find("..") != std::string::npos)
      throw UnsupportedError("a header named '" + name + "'");
    folder.write(name, fmt::format("#line 1 {}\n{}", quote(name), text));
  }
  std::vector<std::string> options = language_options(source.options);
  if (!source.headers.empty()) options.insert(options.begin(), "-I" + folder.path(""));
  for (std::string& option : clang_options()) options.push_back(std::move(option));
  std::string text = fmt::format("#line 1 {}\n{}\n", quote(source.name), source.text);
  for (const auto& [index, expression] : llvm::enumerate(source.expressions)) {
    text += fmt::format("extern \"C\" {{ __device__ const void* {}{} = (const void*)({}{}); }}\n",
                        kNamePrefix, index, expression.starts_with('&') ? "" : "&", expression);
  }
  const std::string bitcode = foreign::hip_text_bitcode(text, target, options);

  HiprtcObject compiled{cached_object({target.arch, bitcode}, [&] {
                          return translate_bitcode(bitcode, target);
                        }).bytes};
  llvm::LLVMContext context;
  const auto module = llvm::cantFail(llvm::parseBitcodeFile({bitcode, ""}, context));
  for (const llvm::Function& function : *module) {
    if (function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL && !function.isDeclaration())
      compiled.kernels[function.getName().str()] = packed_offsets(function);
  }
  for (const auto& [index, expression] : llvm::enumerate(source.expressions)) {
    const llvm::GlobalVariable* name =
        module->getNamedGlobal(fmt::format("{}{}", kNamePrefix, index));
    compiled.lowered[expression] = name->getInitializer()->stripPointerCasts()->getName();
  }
  return compiled;
}

}  // namespace kw::emulator

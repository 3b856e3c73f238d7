#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

#include <algorithm>
#include <span>

#include "emulator/amdgpu/amdgpu.h"
#include "emulator/hooks.h"
#include "support/check.h"
#include "support/embedded_file.h"

namespace kw {
std::span<const EmbeddedFile> amdgpu_library();
}

namespace kw::emulator::amdgpu {
namespace {

/// Lazily, so that only the functions that are linked are read.
std::unique_ptr<llvm::Module> open_library(llvm::LLVMContext& context) {
  auto library = llvm::getLazyBitcodeModule({amdgpu_library().front().text, "library"}, context);
  if (!library) internal_error("the AMDGPU library: " + llvm::toString(library.takeError()));
  llvm::cantFail((*library)->materializeMetadata());
  // Its flags could conflict with those that the user's options set.
  for (llvm::NamedMDNode& node : llvm::make_early_inc_range((*library)->named_metadata()))
    (*library)->eraseNamedMetadata(&node);
  return std::move(*library);
}

std::string library_name(llvm::StringRef intrinsic) {
  std::string name = intrinsic.drop_front(llvm::StringRef("llvm.").size()).str();
  std::ranges::replace(name, '.', '_');
  return name;
}

void call_library_instead(llvm::Function& intrinsic, const llvm::Function& replacement) {
  llvm::Module& module = *intrinsic.getParent();
  const llvm::FunctionCallee callee =
      module.getOrInsertFunction(replacement.getName(), replacement.getFunctionType());
  for (llvm::User* user : llvm::make_early_inc_range(intrinsic.users())) {
    auto& call = *llvm::cast<llvm::CallInst>(user);
    call.setCalledFunction(callee);
    // clang leaves the old value of a DPP move undefined.
    for (llvm::Use& argument : call.args()) {
      if (llvm::isa<llvm::UndefValue>(argument))
        argument.set(llvm::Constant::getNullValue(argument->getType()));
    }
  }
}

}  // namespace

void link_library(llvm::Module& module, std::uint32_t wave_width) {
  std::unique_ptr<llvm::Module> library = open_library(module.getContext());
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    // HIP's own prints through the driver.
    if (function.getName() == "__assert_fail") {
      function.deleteBody();
      function.setComdat(nullptr);
    }
    if (!function.isIntrinsic()) continue;
    const llvm::Function* replacement =
        library->getFunction(function.getIntrinsicID() == llvm::Intrinsic::readcyclecounter ||
                                     function.getIntrinsicID() == llvm::Intrinsic::readsteadycounter
                                 ? "amdgcn_s_memtime"
                                 : library_name(function.getName()));
    if (replacement != nullptr && replacement->getFunctionType() == function.getFunctionType())
      call_library_instead(function, *replacement);
  }
  library->setDataLayout(module.getDataLayout());
  check(!llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded),
        "the AMDGPU library links");
  if (llvm::Function* width = module.getFunction("__kw_wave_width")) {
    Builder builder(llvm::BasicBlock::Create(module.getContext(), "", width));
    builder.CreateRet(builder.getInt32(wave_width));
  }
}

}  // namespace kw::emulator::amdgpu

// Compiles and runs code with LLVM 14 before and after Kernwright does so with its own LLVM.

#include <kernwright/executable.h>
#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/IRReader.h>
#include <llvm/Config/llvm-config.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

static_assert(LLVM_VERSION_MAJOR == 14);

namespace {

int doubled_by_llvm(int x) {
  const char* text = "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}";
  LLVMModuleRef module = nullptr;
  LLVMExecutionEngineRef engine = nullptr;
  char* error = nullptr;
  if (LLVMParseIRInContext(
          LLVMContextCreate(),
          LLVMCreateMemoryBufferWithMemoryRangeCopy(text, std::strlen(text), "twice"), &module,
          &error) ||
      LLVMCreateMCJITCompilerForModule(&engine, module, nullptr, 0, &error)) {
    std::puts(error);
    return 0;
  }
  return reinterpret_cast<int (*)(int)>(LLVMGetFunctionAddress(engine, "twice"))(x);
}

/// In this process, and not in a worker.
int tripled_by_kernwright(int x) {
  const kw::Device device = kw::Device::open("emulator");
  const kw::DeviceBuffer y = device.allocate(sizeof x);
  const auto kernels = kw::parse_kernels("kernel thrice(x: i32) {\n  y = 3 * x\n  return y\n}");
  kw::Executable::compile(kernels[0], device).launch({x, y.data()});
  y.download(&x, sizeof x);
  return x;
}

}  // namespace

int main(int, char** words) {
  // An empty cache, so that Kernwright's LLVM has all its work to do.
  setenv("KW_CACHE_DIR", (std::string(words[0]) + ".cache").c_str(), 1);
  LLVMLinkInMCJIT();
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  const int result = doubled_by_llvm(tripled_by_kernwright(doubled_by_llvm(7)));
  std::printf("LLVM %s and Kernwright give %d\n", LLVM_VERSION_STRING, result);
  return result == 84 ? 0 : 1;
}

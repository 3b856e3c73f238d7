#include "emulator/hosting/call_stack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>
#include <llvm/DebugInfo/Symbolize/Symbolize.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/Path.h>

#include <array>
#include <bit>
#include <map>
#include <utility>

#include "emulator/translate/system_headers.h"

namespace kw::hosting {
namespace {

constexpr const char* kOwnProgram = "/proc/self/exe";

struct Frame {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
};

/// With those that are inlined there, innermost first.
std::vector<Frame> look_up(void* return_address) {
  static auto* const symbolizer = new llvm::symbolize::LLVMSymbolizer;
  Dl_info info;
  link_map* object = nullptr;
  if (dladdr1(return_address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
    return {};
  const llvm::StringRef name = llvm::sys::path::filename(object->l_name);
  for (const char* library : {"libkernwright", "libcuda", "libamdhip", "libc.so", "libstdc++"}) {
    if (name.starts_with(library)) return {};
  }
  const std::uint64_t offset = reinterpret_cast<std::uint64_t>(return_address) - object->l_addr;
  auto found = symbolizer->symbolizeInlinedCode(
      std::string(name.empty() ? kOwnProgram : object->l_name), {offset - 1});
  if (llvm::errorToBool(found.takeError())) return {};
  std::vector<Frame> frames;
  for (std::uint32_t index = 0; index < found->getNumberOfFrames(); ++index) {
    const llvm::DILineInfo& frame = found->getFrame(index);
    if (frame.FunctionName != llvm::DILineInfo::BadString)
      frames.push_back({frame.FunctionName, frame.FileName, frame.Line});
  }
  return frames;
}

bool is_plumbing(const Frame& frame) {
  if (frame.line != 0) return emulator::is_system_header(frame.file);
  if (frame.function.starts_with("cudaMalloc") || frame.function.starts_with("__cuda")) return true;
  const llvm::StringRef name = llvm::StringRef(frame.function).split('(').first.split('<').first;
  return name.contains("thrust::") || name.contains("std::") || name.contains("cub::") ||
         name.starts_with("cudaError ");
}

/// GoogleTest is mostly linked statically, so its functions are only in the program's own table.
void* find_function(llvm::StringRef name) {
  if (void* exported = dlsym(RTLD_DEFAULT, name.str().c_str())) return exported;
  auto program = llvm::object::ObjectFile::createObjectFile(kOwnProgram);
  link_map* object = nullptr;
  if (llvm::errorToBool(program.takeError()) ||
      dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, static_cast<void*>(&object)) != 0) {
    return nullptr;
  }
  for (const llvm::object::SymbolRef& symbol : program->getBinary()->symbols()) {
    if (llvm::expectedToOptional(symbol.getName()) != name) continue;
    const std::uint64_t offset = llvm::expectedToOptional(symbol.getAddress()).value_or(0);
    if (offset != 0) return std::bit_cast<void*>(object->l_addr + offset);
  }
  return nullptr;
}

}  // namespace

CallStack CallStack::here() {
  std::array<void*, 40> frames;
  CallStack stack;
  stack.frames_.assign(frames.begin(), frames.begin() + backtrace(frames.data(), frames.size()));
  return stack;
}

std::string CallStack::describe(std::set<std::string>& files) const {
  constexpr int kMostFrames = 3;
  static auto* const known = new std::map<void*, std::vector<Frame>>;
  std::string text;
  int count = 0;
  bool follows_stub = false;
  for (void* address : frames_) {
    if (!known->contains(address)) known->emplace(address, look_up(address));
    for (const Frame& frame : known->at(address)) {
      const llvm::StringRef function = frame.function;
      // nvcc calls a kernel's stub from a function with the kernel's name.
      const bool is_stub = function.contains("__device_stub_");
      if (std::exchange(follows_stub, is_stub) || is_stub || is_plumbing(frame)) continue;
      if (count == 0) text = frame.line == 0 ? " in " : " at ";
      if (count != 0) text += ", called from ";
      if (frame.line == 0) {
        text += function.take_front(100);
      } else {
        text += fmt::format("{}:{}", llvm::sys::path::filename(frame.file).str(), frame.line);
        files.insert(frame.file);
      }
      if (++count == kMostFrames || function == "main" || function.ends_with("::TestBody()"))
        return text;
    }
  }
  return text;
}

std::string current_test() {
  // A TestInfo starts with the two names. The third symbol shows that its strings are like ours.
  using Names = std::array<std::string, 2>;
  static const auto instance =
      reinterpret_cast<void* (*)()>(find_function("_ZN7testing8UnitTest11GetInstanceEv"));
  if (instance == nullptr) return "";
  static const auto current = reinterpret_cast<const Names* (*)(void*)>(
      find_function("_ZNK7testing8UnitTest17current_test_infoEv"));
  static const bool readable = find_function("_ZNK7testing7Message9GetStringB5cxx11Ev") != nullptr;
  const Names* names = current != nullptr && readable ? current(instance()) : nullptr;
  return names == nullptr ? "" : (*names)[0] + "." + (*names)[1];
}

}  // namespace kw::hosting

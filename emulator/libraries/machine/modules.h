#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "emulator/kernel_record.h"
#include "emulator/libraries/machine/memory.h"
#include "runtime/compile/object_jit.h"
#include "runtime/foreign/entries.h"
#include "runtime/ptx/syntax.h"

namespace kw::libraries {

class CodeModule;

/// A kernel, in any context. It serves as a CUfunction and as a CUkernel.
struct Function {
  CodeModule* module = nullptr;
  std::string symbol;
  /// Those that the program has set, by their numbers.
  std::map<int, int> attributes = {};

  // What earlier launches have shown.
  /// It has used memory that none of its arguments pointed into.
  bool follows_pointers = false;
  int reordered_launches = 0;
};

struct LoadedKernel {
  const emulator::KernelRecord* record = nullptr;
  KernelLimits limits;
  /// Of each parameter, where they are packed.
  std::vector<std::uint64_t> offsets = {};
  /// Those that it names.
  std::vector<AllocationPtr> variables = {};
};

/// Where a module's variables live.
struct Site {
  const void* context;
  int device;
};

/// Device code. Nothing of it is translated or allocated until a launch or a symbol needs it.
class CodeModule {
 public:
  virtual ~CodeModule() = default;

  virtual std::vector<std::string> kernels() = 0;
  virtual const LoadedKernel& load(const std::string& symbol, Site site) = 0;
  /// Null if it has no such variable.
  virtual AllocationPtr variable(std::string_view name, Site site) = 0;
  /// Such as 90.
  virtual int compute_capability() = 0;
  /// The context has ended, and its memory has been released.
  virtual void forget(const void* context) = 0;
  /// Frees its variables.
  virtual void unload() = 0;

  /// By their symbols, those that the program has asked for.
  std::map<std::string, Function*> functions;
  /// The names of its `__managed__` variables, with the host's pointer to each.
  std::map<std::string, void**, std::less<>> managed;
};

class PtxModule final : public CodeModule {
 public:
  PtxModule(Memory& memory, Journal& journal, std::function<std::string()> read)
      : memory_(memory), journal_(journal), read_(std::move(read)) {}

  std::vector<std::string> kernels() override;
  const LoadedKernel& load(const std::string& symbol, Site site) override;
  AllocationPtr variable(std::string_view name, Site site) override;
  int compute_capability() override;
  void forget(const void* context) override { instances_.erase(context); }
  void unload() override;

 private:
  struct Instance {
    std::map<std::string, AllocationPtr, std::less<>> variables;
    std::map<std::string, LoadedKernel> kernels;
    std::vector<JitObject> objects;
  };

  void parse();

  Memory& memory_;
  Journal& journal_;
  /// Empty once it has been called.
  std::function<std::string()> read_;
  std::string text_;
  std::string digest_;
  ptx::Module syntax_;
  std::vector<foreign::Entry> entries_;
  /// By context. Managed variables are under null.
  std::map<const void*, Instance> instances_;
};

/// All of the cubin, fatbin, code object or text that starts there.
std::string_view whole_image(const void* image);

/// What a run-time compiler made this code from, if it did so under `sanitize`.
std::optional<std::string> origin_of(std::string_view code);

/// The PTX that the image is, holds or was compiled from.
std::string ptx_of(std::string_view image, const Target& target);

}  // namespace kw::libraries

#include "runtime/compile/object_jit.h"

#include <llvm/ExecutionEngine/JITLink/EHFrameSupport.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectFileInterface.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include <mutex>
#include <unordered_map>

#include "support/check.h"

namespace kw {
namespace {

namespace orc = llvm::orc;

template <class T>
T unwrap(llvm::Expected<T> value) {
  if (!value) internal_error("cannot link host code: " + llvm::toString(value.takeError()));
  return std::move(*value);
}

/// ORC's linker alone. LLJIT would also start a compiler, which cached objects do not need.
struct Linker {
  Linker()
      : session(unwrap(orc::SelfExecutorProcessControl::Create(
            nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))),
        layer(session) {
    layer.addPlugin(std::make_unique<orc::EHFrameRegistrationPlugin>(
        session, std::make_unique<llvm::jitlink::InProcessEHFrameRegistrar>()));
    session.setErrorReporter(
        [this](llvm::Error error) { reported += llvm::toString(std::move(error)) + "; "; });
  }

  /// A failed lookup says only that it failed; the cause arrives through the reporter.
  void require(llvm::Error error) const {
    if (error) {
      internal_error("cannot link host code: " + reported + llvm::toString(std::move(error)));
    }
  }

  std::mutex mutex;
  orc::ExecutionSession session;
  orc::ObjectLinkingLayer layer;
  std::string reported;
  std::uint64_t libraries_made = 0;
};

/// Never destroyed, so that a JitObject may have static storage.
Linker& linker() {
  static auto* const instance = new Linker;
  return *instance;
}

}  // namespace

class JitObject::Library {
 public:
  Library() {
    const std::lock_guard lock(linker().mutex);
    dylib_ = &linker().session.createBareJITDylib(std::to_string(linker().libraries_made++));
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  ~Library() {
    const std::lock_guard lock(linker().mutex);
    llvm::consumeError(linker().session.removeJITDylib(*dylib_));
    linker().session.getSymbolStringPool()->clearDeadEntries();
  }

  void link(std::string_view object, std::span<const JitSymbol> symbols) {
    const std::lock_guard lock(linker().mutex);
    linker().reported.clear();
    define(symbols);
    const orc::SymbolLookupSet defined = add(object);
    auto resolved = linker().session.lookup(
        orc::makeJITDylibSearchOrder(dylib_, orc::JITDylibLookupFlags::MatchAllSymbols), defined);
    linker().require(resolved.takeError());
    for (const auto& [name, symbol] : *resolved) {
      addresses_.emplace((*name).str(), symbol.getAddress().toPtr<void*>());
    }
  }

  void* find(std::string_view name) const {
    const auto found = addresses_.find(std::string(name));
    return found == addresses_.end() ? nullptr : found->second;
  }

 private:
  void define(std::span<const JitSymbol> symbols) {
    if (symbols.empty()) return;
    orc::SymbolMap table;
    for (const JitSymbol& symbol : symbols) {
      table[linker().session.intern(symbol.name)] = {orc::ExecutorAddr::fromPtr(symbol.address),
                                                     llvm::JITSymbolFlags::Exported};
    }
    linker().require(dylib_->define(orc::absoluteSymbols(std::move(table))));
  }

  /// Returns the symbols that the object defines.
  orc::SymbolLookupSet add(std::string_view object) {
    auto buffer = llvm::MemoryBuffer::getMemBufferCopy(object);
    auto interface =
        unwrap(orc::getObjectFileInterface(linker().session, buffer->getMemBufferRef()));
    orc::SymbolLookupSet defined;
    for (const auto& [name, flags] : interface.SymbolFlags) {
      if (!flags.hasMaterializationSideEffectsOnly()) defined.add(name);
    }
    linker().require(linker().layer.add(*dylib_, std::move(buffer), std::move(interface)));
    return defined;
  }

  orc::JITDylib* dylib_ = nullptr;
  std::unordered_map<std::string, void*> addresses_;
};

JitObject::JitObject(std::string_view object, std::span<const JitSymbol> symbols)
    : library_(std::make_unique<Library>()) {
  library_->link(object, symbols);
}

JitObject::JitObject(JitObject&&) noexcept = default;
JitObject& JitObject::operator=(JitObject&&) noexcept = default;
JitObject::~JitObject() = default;

void* JitObject::find(std::string_view name) const { return library_->find(name); }

}  // namespace kw

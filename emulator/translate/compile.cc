#include "emulator/translate/compile.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>

#include "emulator/translate/clang.h"
#include "emulator/translate/translate.h"
#include "emulator/unsupported.h"
#include "runtime/compile/compile_cuda.h"
#include "runtime/compile/compiler.h"
#include "runtime/compile/disk_cache.h"
#include "runtime/compile/host_codegen.h"
#include "runtime/compile/module_image.h"
#include "runtime/device/vendor_library.h"
#include "runtime/foreign/bind.h"
#include "runtime/foreign/stand_ins.h"
#include "runtime/ptx/parser.h"

namespace kw::emulator {
namespace {

using Entries = std::vector<foreign::Entry>;

Binary cached_object(std::vector<std::string_view> key,
                     const std::function<std::string()>& translate) {
  static const std::string host = host_codegen_identity(HostCodegen::native);
  key.insert(key.end(), {"emulator " KW_EMULATOR_REVISION, host});
  CachedBytes object = cached(key, translate);
  return {BinaryKind::emulator_object, std::move(object.bytes), object.hit};
}

/// Code from the toolkit's headers then has the line of the user's call.
void forget_toolkit_files(kw::ptx::Module& module) {
  for (const std::string& root : vendor_roots(Dialect::cuda)) {
    const std::string headers = root + "/include/";
    llvm::SmallString<128> resolved;
    if (llvm::sys::fs::real_path(headers, resolved)) continue;
    std::erase_if(module.files, [&](const auto& file) {
      return file.second.starts_with(headers) || file.second.starts_with((resolved + "/").str());
    });
  }
}

Binary compile_ptx(const Binary& code, const Entries& entries, Origin origin,
                   std::string_view file = {}) {
  std::vector<std::string_view> key = {origin == Origin::own_source ? "own" : "foreign", file,
                                       code.bytes};
  for (const foreign::Entry& entry : entries) key.emplace_back(entry.symbol);
  return cached_object(key, [&] {
    kw::ptx::Module module = kw::ptx::parse_module(code.bytes);
    if (origin != Origin::given) forget_toolkit_files(module);
    return translate_ptx(module, entries, origin, file);
  });
}

Binary foreign_ptx(const Program& program) {
  if (program.foreign->is_compiled()) {
    return located_at(program.foreign->location,
                      [&] { return read_module_ptx(program.source, program.target); });
  }
  const std::string entry =
      foreign::compile_cuda_files(program, foreign::CudaProduct::debug_ptx).bytes;
  return {BinaryKind::ptx, entry.substr(entry.find('\0') + 1)};
}

Binary compile_foreign_cuda(const Program& program) {
  const ForeignSource& source = *program.foreign;
  const Binary code = foreign_ptx(program);
  Entries entries = located_at(source.location, [&] { return foreign::read_entries(code); });
  const std::vector<Launch> launches = foreign::bind_launches(program, entries);
  std::erase_if(entries, [&](const foreign::Entry& entry) {
    return !foreign::is_probe(entry.symbol) &&
           std::ranges::count(launches, entry.symbol, &Launch::kernel) == 0;
  });
  return located_at(source.location, [&] {
    return source.is_compiled() ? compile_ptx(code, entries, Origin::given, source.path)
                                : compile_ptx(code, entries, Origin::foreign_source);
  });
}

Binary compile_foreign_hip(const Program& program, const Clang& clang) {
  const foreign::SourceTree tree(program);
  std::vector<std::string_view> key = clang.identity();
  for (const auto& parts : {tree.identity(), foreign::stand_ins_identity()})
    key.insert(key.end(), parts.begin(), parts.end());
  return cached_object(key, [&] {
    return translate_bitcode(clang.compile(tree), [&](std::span<const std::string> symbols) {
      return foreign::symbols_to_keep(program, symbols);
    });
  });
}

}  // namespace

Binary compile_for_host(const Program& program, const Target& target) {
  if (target.dialect == Dialect::cuda) {
    if (program.foreign) return compile_foreign_cuda(program);
    const CompileOptions options{.math = program.numerics.math, .ptx = true, .debug = true};
    const Binary code = compile_source(program.source, target, options).binary;
    return compile_ptx(code, foreign::read_entries(code), Origin::own_source);
  }
  const Clang clang(target);
  if (program.foreign) return compile_foreign_hip(program, clang);
  std::vector<std::string_view> key = clang.identity();
  key.emplace_back(program.source);
  return cached_object(key, [&] { return translate_bitcode(clang.compile(program.source)); });
}

PtxObject compile_module_for_host(const Binary& code) {
  constexpr std::string_view kFile = "module.ptx";
  Entries entries = foreign::read_entries(code);
  try {
    return {compile_ptx(code, entries, Origin::given, kFile)};
  } catch (const UnsupportedError&) {
    const kw::ptx::Module source = kw::ptx::parse_module(code.bytes);
    std::map<std::string, std::string> lacks;
    std::erase_if(entries, [&](const foreign::Entry& entry) {
      try {
        translate_ptx(source, {&entry, 1}, Origin::given, kFile);
      } catch (const UnsupportedError& error) {
        lacks[entry.symbol] = error.what();
      }
      return lacks.contains(entry.symbol);
    });
    return {compile_ptx(code, entries, Origin::given, kFile), std::move(lacks)};
  }
}

}  // namespace kw::emulator

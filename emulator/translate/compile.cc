#include "emulator/translate/compile.h"

#include <algorithm>

#include "emulator/translate/clang.h"
#include "emulator/translate/translate.h"
#include "emulator/unsupported.h"
#include "runtime/compile/compiler.h"
#include "runtime/compile/disk_cache.h"
#include "runtime/compile/host_codegen.h"
#include "runtime/compile/module_image.h"
#include "runtime/foreign/bind.h"
#include "runtime/foreign/stand_ins.h"
#include "runtime/ptx/parser.h"

namespace kw::emulator {
namespace {

Binary compile_ptx(std::string_view text, std::string_view file,
                   std::span<const foreign::Entry> entries) {
  static const std::string host = host_codegen_identity(HostCodegen::native);
  std::vector<std::string_view> key = {"emulator " KW_EMULATOR_REVISION, host, file, text};
  for (const foreign::Entry& entry : entries) key.emplace_back(entry.symbol);
  CachedBytes object =
      cached(key, [&] { return translate_ptx(kw::ptx::parse_module(text), file, entries); });
  return {BinaryKind::emulator_object, std::move(object.bytes), object.hit};
}

Binary compile_given_ptx(const Program& program, const Target& target) {
  const SourceLocation& where = program.foreign->location;
  const Binary code = located_at(where, [&] { return read_module_ptx(program.source, target); });
  std::vector<foreign::Entry> entries =
      located_at(where, [&] { return foreign::read_entries(code); });
  const std::vector<Launch> launches = foreign::bind_launches(program, entries);
  std::erase_if(entries, [&](const foreign::Entry& entry) {
    return std::ranges::count(launches, entry.symbol, &Launch::kernel) == 0;
  });
  return located_at(where, [&] { return compile_ptx(code.bytes, program.foreign->path, entries); });
}

}  // namespace

PtxObject compile_ptx_for_host(const Binary& code) {
  constexpr std::string_view kFile = "module.ptx";
  std::vector<foreign::Entry> entries = foreign::read_entries(code);
  try {
    return {compile_ptx(code.bytes, kFile, entries)};
  } catch (const UnsupportedError&) {
    const kw::ptx::Module source = kw::ptx::parse_module(code.bytes);
    std::map<std::string, std::string> lacks;
    std::erase_if(entries, [&](const foreign::Entry& entry) {
      try {
        translate_ptx(source, kFile, {&entry, 1});
      } catch (const UnsupportedError& error) {
        lacks[entry.symbol] = error.what();
      }
      return lacks.contains(entry.symbol);
    });
    return {compile_ptx(code.bytes, kFile, entries), std::move(lacks)};
  }
}

Binary compile_for_host(std::string_view source, const Target& target) {
  static const std::string host = host_codegen_identity(HostCodegen::native);
  const Clang clang(target);
  std::vector<std::string_view> key = clang.identity();
  key.insert(key.end(), {"emulator " KW_EMULATOR_REVISION, host, source});
  CachedBytes object =
      cached(key, [&] { return translate_bitcode(clang.compile(source), target.dialect); });
  return {BinaryKind::emulator_object, std::move(object.bytes), object.hit};
}

Binary compile_foreign_for_host(const Program& program, const Target& target) {
  if (program.foreign->is_compiled()) return compile_given_ptx(program, target);
  const std::string host = host_codegen_identity(HostCodegen::native);
  const Clang clang(target);
  const foreign::SourceTree tree(program);
  std::vector<std::string_view> key = clang.identity();
  for (const auto& parts : {tree.identity(), foreign::stand_ins_identity()})
    key.insert(key.end(), parts.begin(), parts.end());
  key.insert(key.end(), {"emulator " KW_EMULATOR_REVISION, host});
  for (const Launch& launch : program.launches) key.emplace_back(launch.kernel);
  CachedBytes object = cached(key, [&] {
    return translate_bitcode(clang.compile(tree), target.dialect,
                             [&](std::span<const std::string> symbols) {
                               return foreign::symbols_to_keep(program, symbols);
                             });
  });
  return {BinaryKind::emulator_object, std::move(object.bytes), object.hit};
}

}  // namespace kw::emulator

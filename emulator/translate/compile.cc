#include "emulator/translate/compile.h"

#include <algorithm>
#include <future>

#include "emulator/translate/translate.h"
#include "emulator/unsupported.h"
#include "runtime/compile/compile_cuda.h"
#include "runtime/compile/compile_hip.h"
#include "runtime/compile/compiler.h"
#include "runtime/compile/disk_cache.h"
#include "runtime/compile/host_codegen.h"
#include "runtime/compile/module_image.h"
#include "runtime/compile/toolkit.h"
#include "runtime/foreign/bind.h"
#include "runtime/ptx/parser.h"

namespace kw::emulator {
namespace {

using Entries = std::vector<foreign::Entry>;

/// Without the toolkit's headers, whose code then has the line of the user's call.
kw::ptx::Module parse_compiled_source(const Binary& code) {
  kw::ptx::Module module = kw::ptx::parse_module(code.bytes);
  const std::vector<std::string> toolkit = cuda_header_folders();
  std::erase_if(module.files, [&](const auto& file) { return is_under_any(file.second, toolkit); });
  return module;
}

Binary compile_ptx(const Binary& code, const Entries& entries, Origin origin,
                   std::string_view file = {}) {
  std::vector<std::string_view> key = {file, code.bytes};
  for (const foreign::Entry& entry : entries) key.emplace_back(entry.symbol);
  return cached_object(
      key, [&] { return translate_ptx(kw::ptx::parse_module(code.bytes), entries, origin, file); });
}

/// A foreign program's PTX, with the kernels that it launches.
struct BoundPtx {
  BoundPtx(const Program& program, Binary ptx)
      : code(std::move(ptx)),
        entries(located_at(program.foreign->location, [&] { return foreign::read_entries(code); })),
        launches(foreign::bind_launches(program, entries)) {
    std::erase_if(entries, [&](const foreign::Entry& entry) {
      return !foreign::is_probe(entry.symbol) &&
             std::ranges::count(launches, entry.symbol, &Launch::kernel) == 0;
    });
  }

  Binary code;
  Entries entries;
  std::vector<Launch> launches;
};

Binary compile_given_ptx(const Program& program) {
  const ForeignSource& source = *program.foreign;
  const BoundPtx ptx(program, located_at(source.location, [&] {
                       return read_module_ptx(program.source, program.target);
                     }));
  return located_at(source.location,
                    [&] { return compile_ptx(ptx.code, ptx.entries, Origin::given, source.path); });
}

/// `symbols` are as in OptimisedPtx.
Binary compile_both_builds(const Binary& debug, const Entries& entries, const Binary& shipped,
                           const std::map<std::string, std::string>& symbols) {
  std::vector<std::string_view> key = {"both builds", debug.bytes, shipped.bytes};
  for (const foreign::Entry& entry : entries) key.emplace_back(entry.symbol);
  return cached_object(key, [&] {
    return translate_ptx(parse_compiled_source(debug), entries, Origin::source, {},
                         {parse_compiled_source(shipped), symbols});
  });
}

Binary compile_foreign_cuda(const Program& program) {
  const auto compile = [&](foreign::CudaProduct product) {
    const std::string entry = foreign::compile_cuda_files(program, product).bytes;
    return BoundPtx(program, {BinaryKind::ptx, entry.substr(entry.find('\0') + 1)});
  };
  auto optimising = std::async(std::launch::async, compile, foreign::CudaProduct::ptx_with_lines);
  const BoundPtx debug = compile(foreign::CudaProduct::debug_ptx);
  const BoundPtx shipped = optimising.get();
  std::map<std::string, std::string> symbols;
  for (std::size_t i = 0; i < debug.launches.size(); ++i)
    symbols[debug.launches[i].kernel] = shipped.launches[i].kernel;
  return located_at(program.foreign->location, [&] {
    return compile_both_builds(debug.code, debug.entries, shipped.code, symbols);
  });
}

/// Generated source is only ever run as NVRTC optimises it, so that is what is checked. Source that
/// comes without launches is somebody's own, and is treated as a foreign file is.
Binary compile_cuda_text(const Program& program, const Target& target) {
  const MathMode math = program.numerics.math;
  const Binary shipped =
      compile_source(program.source, target, {.math = math, .ptx = true, .lines = true}).binary;
  const Entries entries = foreign::read_entries(shipped);
  if (!program.launches.empty()) return compile_ptx(shipped, entries, Origin::generated);
  const Binary debug =
      compile_source(program.source, target, {.math = math, .ptx = true, .debug = true}).binary;
  const Entries debug_entries = foreign::read_entries(debug);
  std::map<std::string, std::string> symbols;
  for (const foreign::Entry& entry : entries) {
    if (std::ranges::count(debug_entries, entry.symbol, &foreign::Entry::symbol) != 0)
      symbols[entry.symbol] = entry.symbol;
  }
  return compile_both_builds(debug, debug_entries, shipped, symbols);
}

Binary compile_foreign_hip(const Program& program, const Target& target) {
  const std::string bitcode = foreign::hip_file_bitcode(program, clang_options());
  std::vector<std::string_view> key = {bitcode, target.arch};
  for (const Launch& launch : program.launches) key.emplace_back(launch.kernel);
  return cached_object(key, [&] {
    return translate_bitcode(bitcode, target, [&](std::span<const std::string> symbols) {
      return foreign::symbols_to_keep(program, symbols);
    });
  });
}

Binary compile_hip_text(std::string_view source, const Target& target) {
  std::vector<std::string> options = clang_options();
  options.insert(options.end(), {"-std=c++17", "-ffp-contract=off"});
  return cached_object({foreign::hip_text_compiler(), target.arch, source}, [&] {
    return translate_bitcode(foreign::hip_text_bitcode(source, target, options), target);
  });
}

}  // namespace

/// clang must assume nothing that a faulty kernel might break, and must leave `printf` a call.
std::vector<std::string> clang_options() {
  return {"-gline-tables-only", "-fno-finite-loops", "-fwrapv", "-fno-builtin-printf"};
}

Binary cached_object(std::vector<std::string_view> key,
                     const std::function<std::string()>& translate) {
  static const std::string host = host_codegen_identity(HostCodegen::native);
  key.insert(key.end(), {"emulator " KW_EMULATOR_REVISION, host});
  CachedBytes object = cached(key, translate);
  return {BinaryKind::emulator_object, std::move(object.bytes), object.hit};
}

Binary compile_for_host(const Program& program, const Target& target) {
  if (target.dialect == Dialect::cuda) {
    if (!program.foreign) return compile_cuda_text(program, target);
    return program.foreign->is_compiled() ? compile_given_ptx(program)
                                          : compile_foreign_cuda(program);
  }
  return program.foreign ? compile_foreign_hip(program, target)
                         : compile_hip_text(program.source, target);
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

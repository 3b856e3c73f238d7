#include "runtime/compile/compiler.h"

#include <algorithm>

#include "kernwright/error.h"
#include "runtime/compile/compile_cuda.h"
#include "runtime/compile/compile_hip.h"
#include "runtime/compile/disk_cache.h"
#include "runtime/compile/hiprtc.h"
#include "runtime/compile/module_image.h"
#include "runtime/compile/nvrtc.h"
#include "runtime/device/code_object.h"

namespace kw {
namespace {

std::string find_compiler(Dialect dialect) {
  return dialect == Dialect::cuda ? find_nvrtc() : find_hiprtc();
}

const Rtc& load_compiler(Dialect dialect, const std::string& path) {
  return dialect == Dialect::cuda ? load_nvrtc(path) : load_hiprtc(path);
}

CompilerStatus status(Dialect dialect, const Target* target) {
  CompilerStatus result;
  try {
    const Rtc& compiler = load_compiler(dialect, find_compiler(dialect));
    result.version = compiler.version();
    if (target != nullptr) compiler.require_architecture(target->arch);
    result.available = true;
  } catch (const UnavailableError& error) {
    result.reason = error.what();
  }
  return result;
}

/// The entry is the log, a zero byte and the code. A hit does not even load the compiler.
CachedBytes compile_cached(std::string_view source, const Target& target,
                           const std::vector<std::string>& options) {
  const std::string path = find_compiler(target.dialect);
  const std::string compiler_build = file_fingerprint(path);
  std::vector<std::string_view> key = {"device code 1", compiler_build, target.arch, source};
  key.insert(key.end(), options.begin(), options.end());
  return cached(key, [&] {
    const Rtc& compiler = load_compiler(target.dialect, path);
    compiler.require_architecture(target.arch);
    const char* name = target.dialect == Dialect::cuda ? "kernel.cu" : "kernel.hip";
    return cache_entry(compiler.compile(std::string(source), options, name));
  });
}

BinaryKind binary_kind(const Target& target, const CompileOptions& options) {
  if (target.dialect == Dialect::hip) return BinaryKind::amd_code_object;
  return options.ptx ? BinaryKind::ptx : BinaryKind::cubin;
}

Compilation read_entry(const CachedBytes& entry, const Target& target,
                       const CompileOptions& options) {
  const std::size_t log_bytes = entry.bytes.find('\0');

  Compilation result;
  result.binary = {binary_kind(target, options), entry.bytes.substr(log_bytes + 1), entry.hit};
  result.log = entry.bytes.substr(0, log_bytes);
  if (target.dialect == Dialect::cuda) {
    NvrtcLog log = parse_nvrtc_log(result.log);
    result.kernels = std::move(log.kernels);
    result.log = std::move(log.messages);
  } else {
    result.kernels = code_object_resources(result.binary.bytes);
  }
  std::ranges::sort(result.kernels, {}, &KernelResources::kernel);
  return result;
}

Binary read_compiled(const Program& program) {
  return located_at(program.foreign->location, [&] {
    Binary binary = read_module_image(program.source, program.target);
    if (binary.kind == BinaryKind::amd_code_object) throw InputError("the file is for an AMD GPU");
    return binary;
  });
}

}  // namespace

CompilerStatus compiler_status(Dialect dialect) { return status(dialect, nullptr); }

CompilerStatus compiler_status(const Target& target) { return status(target.dialect, &target); }

Compilation compile_source(std::string_view source, const Target& target,
                           const CompileOptions& options) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  if (source.find('\0') != std::string_view::npos) {
    throw InputError("the source holds a zero byte, so it is not UTF-8 text");
  }
  const bool cuda = target.dialect == Dialect::cuda;
  const CachedBytes entry = compile_cached(
      source, target, cuda ? nvrtc_options(target, options) : hiprtc_options(target, options));
  return read_entry(entry, target, options);
}

Compilation compile_program(const Program& program, bool ptx) {
  const CompileOptions options = {.math = program.numerics.math, .ptx = ptx};
  if (!program.foreign) {
    if (program.source.empty()) return {.binary = {.kind = binary_kind(program.target, options)}};
    return compile_source(program.source, program.target, options);
  }
  if (!program.foreign->is_compiled()) {
    using Product = foreign::CudaProduct;
    return read_entry(
        program.target.dialect == Dialect::hip
            ? foreign::compile_hip_file(program)
            : foreign::compile_cuda_files(program, ptx ? Product::ptx : Product::cubin),
        program.target, options);
  }
  Binary binary = read_compiled(program);
  if (binary.kind == BinaryKind::cubin || ptx) return {.binary = std::move(binary)};
  return read_entry(foreign::assemble_ptx(program, binary.bytes), program.target, options);
}

std::string assembly_text(const Program& program) {
  if (program.launches.empty() && program.source.empty()) return "";
  const bool cuda = program.target.dialect == Dialect::cuda;
  const Binary binary = compile_program(program, /*ptx=*/cuda).binary;
  if (binary.kind == BinaryKind::cubin) throw UnavailableError("a cubin holds no PTX to print");
  return cuda ? binary.bytes : disassemble_code_object(binary.bytes);
}

}  // namespace kw

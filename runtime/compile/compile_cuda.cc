#include "runtime/compile/compile_cuda.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>

#include <algorithm>

#include "ir/implementation.h"
#include "runtime/compile/nvrtc.h"
#include "runtime/compile/toolkit.h"
#include "runtime/device/launch_checks.h"
#include "runtime/foreign/call_wrapper.h"
#include "runtime/foreign/cuda_options.h"
#include "runtime/foreign/probe.h"
#include "runtime/foreign/translation_unit.h"
#include "runtime/ptx/merge.h"
#include "support/compiler_options.h"
#include "support/files.h"

namespace kw::foreign {
namespace {

using Words = std::vector<std::string>;

/// nvcc splits its options at commas, and hands them to a shell.
bool is_safe_for_nvcc(std::string_view word) {
  return std::ranges::all_of(
      word, [](char c) { return llvm::isAlnum(c) || llvm::StringRef("/._-+=:@").contains(c); });
}

/// A name for `path` that nvcc can take.
std::string safe_path(const std::string& path, const CompilerFolder& folder, std::size_t number) {
  if (is_safe_for_nvcc(path)) return path;
  std::string link = folder.path(fmt::format("link{}", number));
  if (llvm::sys::fs::create_link(path, link))
    throw UnavailableError("cannot make a link to " + path);
  return link;
}

struct NvccRun {
  RtcOutput operator()(const std::string& probes, const char* product) const {
    Words all = words;
    all.emplace_back(product);
    return run_compiler(nvcc, all, folder->write("kernel.cu", source + probes), *folder);
  }

  std::string nvcc;
  std::unique_ptr<CompilerFolder> folder = std::make_unique<CompilerFolder>();
  Words words = {};
  std::string source = {};
};

/// One of the user's files, on its way through a compiler.
class CudaFile {
 public:
  CudaFile(const Program& program, const std::string& path, const std::string& text,
           CudaProduct product)
      : program_(program),
        path_(path),
        text_(text),
        product_(product),
        options_(located_at(program.foreign->location,
                            [&] { return cuda_options(*program.foreign, path, program.target); })) {
  }

  CachedBytes compile() const {
    const std::string source = prologue() + numbered_text(path_, text_);
    const std::optional<std::string> nvcc = find_cuda_tool("nvcc");
    if (program_.foreign->build) {
      if (nvcc) return with_nvcc(*nvcc);
      throw UnavailableError(fmt::format("a build needs nvcc; {}", kAdvice));
    }
    try {
      return with_nvrtc(source);
    } catch (const Error& error) {
      if (nvcc) return with_nvcc(*nvcc);
      throw UnavailableError(
          fmt::format("{}\nHost code and the standard library need nvcc, which was not found; {}",
                      error.what(), kAdvice));
    }
  }

  /// An object file of it, with `tail` after its text.
  std::string host_object(const std::string& nvcc, const std::string& tail) const {
    NvccRun run = prepare_nvcc(nvcc);
    run.words.insert(run.words.end(), {"-O2", "-Xcompiler=-fPIC"});
    std::string expanded = run(tail, "-E").code;
    // That was as the device's compiler sees it.
    run.words.emplace_back("-Xcompiler=-U__CUDA_ARCH__");
    expanded += run(tail, "-E").code;
    run.words.pop_back();
    return cached({"host object 1", file_fingerprint(nvcc),
                   run.folder->without_path(join_words(run.words)),
                   run.folder->without_path(expanded)},
                  [&] { return run(tail, "-c").code; })
        .bytes;
  }

  Words headers() const {
    const std::optional<std::string> nvcc = find_cuda_tool("nvcc");
    if (!nvcc)
      throw UnavailableError(fmt::format("to list a file's headers needs nvcc; {}", kAdvice));
    const NvccRun run = prepare_nvcc(*nvcc);
    Words all = included_headers(run("", "-E").code);
    const Words toolkit = cuda_header_folders();
    std::erase_if(all, [&](const std::string& header) { return is_under_any(header, toolkit); });
    return all;
  }

 private:
  static constexpr std::string_view kAdvice = "install the CUDA toolkit, or set KW_CUDA_ROOT to it";

  std::string prologue() const {
    // Debug PTX does not say where an inlined function was called, and findings need that.
    const std::string keep_calls = "#undef __forceinline__\n#define __forceinline__ __inline__\n";
    return (product_ == CudaProduct::debug_ptx ? keep_calls : "") + std::string(probe_prologue()) +
           macro_lines(*program_.foreign, Dialect::cuda);
  }

  /// The options that both compilers spell alike.
  Words common_options() const {
    const bool is_cubin = product_ == CudaProduct::cubin;
    Words words = {"-w", fmt::format("-arch={}_{}{}", is_cubin ? "sm" : "compute",
                                     program_.target.compute_capability(),
                                     options_.architecture_specific ? "a" : "")};
    if (is_cubin) words.emplace_back("--ptxas-options=-v");
    if (product_ == CudaProduct::ptx_with_lines) words.emplace_back("-lineinfo");
    if (product_ == CudaProduct::debug_ptx) words.emplace_back("-G");
    const auto sets_standard = [](const std::string& word) {
      return word.starts_with("-std") || word.starts_with("--std");
    };
    if (std::ranges::none_of(options_.words, sets_standard)) words.emplace_back("-std=c++20");
    return words;
  }

  std::string beside(llvm::StringRef name) const {
    return fmt::format("{}/{}", llvm::sys::path::parent_path(path_).str(), name.str());
  }

  /// Whether the file's own folder is the only way to a header of the user's, and one that could
  /// not be missed in silence: no file there has the name of one of the toolkit's.
  bool can_be_fenced_in(const Words& toolkit) const {
    const std::string text =
        text_ + macro_lines(*program_.foreign, Dialect::cuda) + join_words(options_.words);
    const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
    if (has("__has_include") || has("\"/") || has("</") ||
        std::ranges::any_of(options_.words, takes_path))
      return false;
    std::error_code error;
    for (const std::string& folder : toolkit) {
      for (llvm::sys::fs::directory_iterator file(folder, error), end; !error && file != end;
           file.increment(error)) {
        if (llvm::sys::fs::exists(beside(llvm::sys::path::filename(file->path())))) return false;
      }
    }
    return !error;
  }

  /// NVRTC does not tell which files it has read. So it is first kept from the user's headers, and
  /// only what it makes without them is cached.
  CachedBytes with_nvrtc(const std::string& source) const {
    const std::string library = find_nvrtc();
    const Words toolkit = vendor_include_folders(library, "cuda_fp16.h");
    const Words kernels = launched_kernels(program_);
    Words words = common_options();
    words.insert(words.end(), {"-default-device", "--device-int128"});
    words.insert(words.end(), options_.words.begin(), options_.words.end());
    for (const std::string& folder : toolkit) words.push_back("-I" + folder);
    const auto run = [&] {
      const Rtc& nvrtc = load_nvrtc(library);
      nvrtc.require_architecture(program_.target.arch);
      return compile_with_probes(source, kernels, [&](const std::string& unit) {
        return cache_entry(nvrtc.compile(unit, words, path_));
      });
    };
    if (!can_be_fenced_in(toolkit)) return {run()};
    std::string installed = file_fingerprint(library);
    for (const std::string& folder : toolkit) installed += file_fingerprint(folder);
    words.emplace_back("--no-source-include");
    try {
      return cached({"nvrtc 1", installed, join_words(words), source, all_probes(kernels)}, run);
    } catch (const InputError& error) {
      const llvm::StringRef missing =
          llvm::StringRef(error.what()).split(" open source file \"").second.split('"').first;
      if (missing.empty() || !llvm::sys::fs::exists(beside(missing))) throw;
    }
    words.pop_back();
    return {run()};
  }

  /// A macro that nvcc would spoil goes into `source` instead.
  Words nvcc_options(const CompilerFolder& folder, std::string& source) const {
    Words words = common_options();
    words.insert(words.end(), {"--expt-relaxed-constexpr", "--extended-lambda"});
    for (auto word = options_.words.begin(); word != options_.words.end(); ++word) {
      const bool has_next = word + 1 != options_.words.end();
      if (takes_path(*word) && has_next) {
        words.push_back(*word);
        words.push_back(safe_path(*++word, folder, words.size()));
      } else if (word->starts_with("-D")) {
        const std::string macro = *word == "-D" && has_next ? *++word : word->substr(2);
        const auto [name, value] = llvm::StringRef(macro).split('=');
        if (is_safe_for_nvcc(macro))
          words.push_back("-D" + macro);
        else
          source += fmt::format("#define {} {}\n", name.str(), name == macro ? "1" : value.str());
      } else if (word->find_first_of("$`;&|<>()\n") != std::string::npos) {
        fail_at(program_.foreign->location,
                fmt::format("nvcc would give the option '{}' to a shell", *word));
      } else {
        words.push_back(*word);
      }
    }
    return words;
  }

  NvccRun prepare_nvcc(const std::string& nvcc) const {
    NvccRun run = {nvcc};
    run.words = nvcc_options(*run.folder, run.source);
    run.source += prologue();
    if (llvm::sys::fs::is_regular_file(path_) && path_.find('"') == std::string::npos &&
        read_file(path_) == text_) {
      run.source += fmt::format("#include \"{}\"\n", path_);
    } else {
      run.source += numbered_text(path_, text_);
      run.words.insert(
          run.words.begin(),
          {"-I", safe_path(llvm::sys::path::parent_path(path_).str(), *run.folder, 0)});
    }
    return run;
  }

  /// The cache key is what the preprocessor makes of the source, which covers all that it reads.
  CachedBytes with_nvcc(const std::string& nvcc) const {
    const NvccRun run = prepare_nvcc(nvcc);
    const Words kernels = launched_kernels(program_);
    const std::string expanded = run.folder->without_path(run(all_probes(kernels), "-E").code);
    const auto inherited = [](const char* name) {
      return llvm::sys::Process::GetEnv(name).value_or("");
    };
    return cached(
        {"nvcc 1", file_fingerprint(nvcc), run.folder->without_path(join_words(run.words)),
         inherited("NVCC_PREPEND_FLAGS"), inherited("NVCC_APPEND_FLAGS"), expanded},
        [&] {
          return compile_with_probes("", kernels, [&](const std::string& probes) {
            return cache_entry(run(probes, product_ == CudaProduct::cubin ? "-cubin" : "-ptx"));
          });
        });
  }

  const Program& program_;
  const std::string& path_;
  const std::string& text_;
  CudaProduct product_;
  CudaOptions options_;
};

void refuse_ambiguous_kernel(const Program& program, const std::string& symbol) {
  const std::string name = source_name(symbol);
  // Each file that uses a template has its own copy of the same instance.
  if (is_probe(symbol) || name.ends_with('>')) return;
  for (const Launch& launch : program.launches) {
    if (launch.kernel != symbol && !("::" + name).ends_with("::" + launch.kernel)) continue;
    fail_at(launch.location, fmt::format("more than one of the files defines '{}'", launch.kernel));
  }
}

}  // namespace

CachedBytes compile_cuda_files(const Program& program, CudaProduct product) {
  const ForeignSource& source = *program.foreign;
  require_include_folders(source);
  if (source.more_paths.empty())
    return CudaFile(program, source.path, program.source, product).compile();

  Words modules;
  bool hit = true;
  const auto add = [&](const std::string& path, const std::string& text) {
    const CachedBytes entry =
        CudaFile(program, path, text, std::max(product, CudaProduct::ptx)).compile();
    modules.push_back(entry.bytes.substr(entry.bytes.find('\0') + 1));
    hit &= entry.hit;
  };
  add(source.path, program.source);
  for (const std::string& path : source.more_paths)
    add(path, located_at(source.location, [&] { return read_file(path); }));
  const std::string merged = ptx::merge_modules(modules, [&](std::string_view kernel) {
    refuse_ambiguous_kernel(program, std::string(kernel));
  });
  return product == CudaProduct::cubin ? assemble_ptx(program, merged)
                                       : CachedBytes{'\0' + merged, hit};
}

std::vector<std::string> cuda_file_headers(const Program& program, const std::string& path,
                                           const std::string& text) {
  return CudaFile(program, path, text, CudaProduct::debug_ptx).headers();
}

std::string compile_host_library(const Program& program, const std::string& runtime) {
  const ForeignSource& source = *program.foreign;
  require_include_folders(source);
  const std::optional<std::string> nvcc = find_cuda_tool("nvcc");
  if (!nvcc)
    throw UnavailableError(
        "'call' needs nvcc; install the CUDA toolkit, or set KW_CUDA_ROOT to it");
  const CudaProduct product = runtime.empty() ? CudaProduct::cubin : CudaProduct::ptx_with_lines;
  Words objects = {CudaFile(program, source.path, program.source, product)
                       .host_object(*nvcc, call_wrapper(program))};
  for (const std::string& path : source.more_paths) {
    const std::string text = located_at(source.location, [&] { return read_file(path); });
    objects.push_back(CudaFile(program, path, text, product).host_object(*nvcc, ""));
  }
  std::vector<std::string_view> key = {"host library 1", runtime};
  key.insert(key.end(), objects.begin(), objects.end());
  return cached(key,
                [&] {
                  const CompilerFolder folder;
                  // NVIDIA's wheels have their libraries where nvcc does not look.
                  Words words = {
                      "-shared", "--no-device-link", "-cudadevrt=none", "-Xlinker=-Bsymbolic",
                      "-L" + safe_path(llvm::sys::path::parent_path(*nvcc).str() + "/../lib",
                                       folder, 0)};
                  if (!runtime.empty())
                    words.insert(words.end(), {"-cudart=none", "-Xlinker=--no-as-needed," +
                                                                   safe_path(runtime, folder, 1)});
                  for (std::size_t index = 1; index < objects.size(); ++index)
                    words.push_back(folder.write(fmt::format("{}.o", index), objects[index]));
                  return run_compiler(*nvcc, words, folder.write("0.o", objects[0]), folder).code;
                })
      .bytes;
}

CachedBytes assemble_ptx(const Program& program, std::string_view ptx) {
  const std::optional<std::string> ptxas = find_cuda_tool("ptxas");
  if (!ptxas) {
    throw UnavailableError(
        "without a GPU, PTX needs ptxas; install the CUDA toolkit, or set KW_CUDA_ROOT to it");
  }
  // Triton asks for the features that only this one architecture has.
  std::string arch = program.target.arch;
  if (ptx.find(arch + 'a') != std::string_view::npos) arch += 'a';
  const std::string build = file_fingerprint(*ptxas);
  return cached({"assembled ptx 1", build, arch, ptx}, [&] {
    const CompilerFolder folder;
    const std::string name = llvm::sys::path::stem(program.foreign->path).str() + ".ptx";
    return cache_entry(
        run_compiler(*ptxas, {"-arch=" + arch, "-v"}, folder.write(name, ptx), folder));
  });
}

}  // namespace kw::foreign

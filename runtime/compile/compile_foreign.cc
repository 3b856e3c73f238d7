#include "runtime/compile/compile_foreign.h"

#include <fmt/core.h>
#include <llvm/Support/FileSystem.h>

#include "runtime/compile/hiprtc.h"
#include "runtime/compile/nvrtc.h"
#include "runtime/compile/toolkit.h"
#include "runtime/foreign/bind.h"
#include "runtime/foreign/stand_ins.h"

namespace kw::foreign {
namespace {

using Options = std::vector<std::string>;

std::string as_entry(RtcOutput output, const CompilerFolder& folder) {
  std::erase(output.log, '\0');
  return folder.without_path(std::move(output.log)) + '\0' + output.code;
}

std::string architecture_option(const Target& target, bool ptx) {
  return ptx ? fmt::format("-arch=compute_{}", target.compute_capability())
             : "-arch=" + target.arch;
}

std::string compile_with_rtc(const Rtc& compiler, const SourceTree& tree,
                             const Options& own_options,
                             const std::vector<std::string>& vendor_folders) {
  const CompilerFolder folder;
  Options options = tree.write(folder, Keep::device_code);
  const StandIns stand_ins = write_stand_ins(tree, folder, StandardLibrary::stand_in);
  options.push_back("-I" + stand_ins.first_folder);
  for (const std::string& vendor : vendor_folders) options.push_back("-I" + vendor);
  options.push_back("-I" + stand_ins.last_folder);
  options.insert(options.end(), own_options.begin(), own_options.end());
  return tree.compile(folder, [&](const std::string& source) {
    return as_entry(compiler.compile(stand_ins.prologue + source, options), folder);
  });
}

std::string compile_with_nvcc(const std::string& nvcc, const SourceTree& tree, const Target& target,
                              bool ptx) {
  const CompilerFolder folder;
  Options options = tree.write(folder, Keep::everything);
  options.insert(options.end(),
                 {"-std=c++20", "-w", "--expt-relaxed-constexpr", "--extended-lambda",
                  architecture_option(target, ptx), ptx ? "-ptx" : "-cubin"});
  if (!ptx) options.emplace_back("--ptxas-options=-v");
  return tree.compile(folder, [&](const std::string& source) {
    return as_entry(run_cuda_tool(nvcc, options, folder.write("kernel.cu", source), folder),
                    folder);
  });
}

/// Throws `error` again, as UnavailableError if a header that is not there may be to blame.
[[noreturn]] void explain_rejection(const InputError& error, const SourceTree& tree,
                                    const std::vector<std::string>& vendor_folders,
                                    std::string_view advice) {
  const std::string_view log = error.what();
  std::string missing;
  for (const std::string& header : library_headers(tree)) {
    const auto has_it = [&](const std::string& folder) {
      return llvm::sys::fs::exists(llvm::Twine(folder) + "/" + header);
    };
    if (std::ranges::none_of(vendor_folders, has_it))
      missing += fmt::format("{}<{}>", missing.empty() ? "" : ", ", header);
  }
  if (!lacks_declaration(log)) missing.clear();
  if (log.find("namespace \"std\"") != log.npos || log.find("namespace 'std'") != log.npos) {
    missing += missing.empty() ? "the whole standard library" : " and the whole standard library";
  }
  if (missing.empty()) throw error;
  throw UnavailableError(fmt::format("the source may need {}, which {}\n{}", missing, advice, log));
}

bool has_launched_kernels(const std::string& entry, const Program& program, bool ptx) {
  const Binary binary{ptx ? BinaryKind::ptx : BinaryKind::cubin,
                      entry.substr(entry.find('\0') + 1)};
  try {
    return !symbols_to_keep(program, symbols_of(read_entries(binary))).empty();
  } catch (const InputError&) {
    return false;
  }
}

CachedBytes compile_hip(const SourceTree& tree, std::vector<std::string_view> key,
                        const Target& target) {
  const std::string path = find_hiprtc();
  const std::string build = file_fingerprint(path);
  const std::vector<std::string> folders = vendor_include_folders(path, "hip/hip_runtime.h");
  key.emplace_back(build);
  key.insert(key.end(), folders.begin(), folders.end());
  return cached(key, [&] {
    const Rtc& hiprtc = load_hiprtc(path);
    hiprtc.require_architecture(target.arch);
    try {
      return compile_with_rtc(hiprtc, tree,
                              {"--gpu-architecture=" + target.arch, "-std=c++20", "-O3", "-w",
                               "-DHIP_ENABLE_WARP_SYNC_BUILTINS"},
                              folders);
    } catch (const InputError& error) {
      explain_rejection(error, tree, folders, "hipRTC does not have");
    }
  });
}

CachedBytes compile_cuda(const SourceTree& tree, std::vector<std::string_view> key,
                         const Program& program, bool ptx) {
  const Target& target = program.target;
  const std::string path = find_nvrtc();
  const std::optional<std::string> nvcc = find_cuda_tool("nvcc");
  const std::string builds = file_fingerprint(path) + (nvcc ? file_fingerprint(*nvcc) : "");
  const std::vector<std::string> folders = vendor_include_folders(path, "cuda_fp16.h");
  key.insert(key.end(), {builds, ptx ? "ptx" : "cubin"});
  key.insert(key.end(), folders.begin(), folders.end());
  return cached(key, [&] {
    const Rtc& nvrtc = load_nvrtc(path);
    nvrtc.require_architecture(target.arch);
    Options options = {"--std=c++20",     "-w",           "-default-device",
                       "--device-int128", "-D__KW_NVRTC", architecture_option(target, ptx)};
    if (!ptx) options.emplace_back("--ptxas-options=-v");
    try {
      std::string entry = compile_with_rtc(nvrtc, tree, options, folders);
      // Host code may be all that instantiates an overloaded template.
      if (!nvcc || has_launched_kernels(entry, program, ptx)) return entry;
    } catch (const InputError& error) {
      if (!nvcc) {
        explain_rejection(
            error, tree, folders,
            "NVRTC does not have; install the CUDA toolkit with nvcc, or set KW_CUDA_ROOT to it");
      }
    }
    return compile_with_nvcc(*nvcc, tree, target, ptx);
  });
}

}  // namespace

CachedBytes compile_source_file(const Program& program, bool ptx) {
  const SourceTree tree(program);
  std::vector<std::string_view> key = tree.identity();
  for (const std::string_view part : stand_ins_identity()) key.push_back(part);
  key.emplace_back(program.target.arch);
  return program.target.dialect == Dialect::cuda
             ? compile_cuda(tree, std::move(key), program, ptx)
             : compile_hip(tree, std::move(key), program.target);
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
    const std::string name = program.foreign->path.substr(program.foreign->path.rfind('/') + 1);
    return as_entry(run_cuda_tool(*ptxas, {"-arch=" + arch, "-v"}, folder.write(name, ptx), folder),
                    folder);
  });
}

}  // namespace kw::foreign
